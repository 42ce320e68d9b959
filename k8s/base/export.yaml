apiVersion: apps/v1
kind: Deployment
metadata:
  name: export
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: export}
  template:
    metadata:
      labels: {app.kubernetes.io/component: export}
    spec:
      serviceAccountName: export
      # A workbook or a single CSV file is put together here, as it may be larger than the memory.
      volumes:
        - {name: tmp, emptyDir: {}}
      containers:
        - name: orderfeed
          args: [serve, export]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
          env:
            - {name: GOMEMLIMIT, value: 640MiB}
            # Without these two, the aws driver uses the pod's own identity.
            - name: ORDERFEED_S3_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_S3_ACCESS_KEY, optional: true}}
            - name: ORDERFEED_S3_SECRET_KEY
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_S3_SECRET_KEY, optional: true}}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 768Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: export
spec:
  selector: {app.kubernetes.io/component: export}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: export
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: export
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: export}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: export
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: export}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
