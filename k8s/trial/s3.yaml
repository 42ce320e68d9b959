apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: s3
spec:
  serviceName: s3
  selector:
    matchLabels: {app.kubernetes.io/component: s3}
  template:
    metadata:
      labels: {app.kubernetes.io/component: s3}
    spec:
      containers:
        - name: server
          image: versity/versitygw:v1.8.0
          command: [sh, /etc/orderfeed/s3.sh]
          env:
            - name: ROOT_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_S3_ACCESS_KEY}}
            - name: ROOT_SECRET_KEY
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_S3_SECRET_KEY}}
          readinessProbe: {httpGet: {path: /health, port: 7070}, periodSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: stores}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: Service
metadata:
  name: s3
spec:
  selector: {app.kubernetes.io/component: s3}
  ports:
    - {port: 7070}
