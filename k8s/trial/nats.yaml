apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  serviceName: nats
  selector:
    matchLabels: {app.kubernetes.io/component: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/component: nats}
    spec:
      containers:
        - name: server
          image: nats:2.15.3-alpine
          command: [nats-server, --config, /etc/orderfeed/nats-server.conf]
          env:
            - name: SERVICE_PASSWORD
              valueFrom: {secretKeyRef: {name: orderfeed, key: NATS_PASSWORD}}
            - name: SUBSCRIBER_PASSWORD
              valueFrom: {secretKeyRef: {name: orderfeed, key: NATS_SUBSCRIBER_PASSWORD}}
          readinessProbe: {exec: {command: [wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]}, periodSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, projected: {sources: [{configMap: {name: stores}}, {configMap: {name: nats-accounts}}]}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app.kubernetes.io/component: nats}
  ports:
    - {port: 4222}
