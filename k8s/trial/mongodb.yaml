apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mongodb
spec:
  serviceName: mongodb
  selector:
    matchLabels: {app.kubernetes.io/component: mongodb}
  template:
    metadata:
      labels: {app.kubernetes.io/component: mongodb}
    spec:
      containers:
        - name: server
          image: mongo:8.0.38
          command: [bash, /etc/orderfeed/mongodb.sh]
          env:
            - {name: HOME, value: /tmp}
            # The image sets rseq=0, with which MongoDB does not run on Linux 6.19 to 7.0.13 (SERVER-121912).
            - {name: GLIBC_TUNABLES, value: glibc.pthread.rseq=1}
            - name: MONGO_PASSWORD
              valueFrom: {secretKeyRef: {name: orderfeed, key: MONGO_PASSWORD}}
            - name: MONGO_ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: orderfeed, key: MONGO_ADMIN_PASSWORD}}
          readinessProbe: {exec: {command: [test, -e, /tmp/ready]}, periodSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data/db}
      volumes:
        - {name: config, configMap: {name: stores}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: Service
metadata:
  name: mongodb
spec:
  selector: {app.kubernetes.io/component: mongodb}
  ports:
    - {port: 27017}
