apiVersion: apps/v1
kind: Deployment
metadata:
  name: notify
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: notify}
  template:
    metadata:
      labels: {app.kubernetes.io/component: notify}
    spec:
      containers:
        - name: orderfeed
          args: [serve, notify]
          env:
            - {name: GOMEMLIMIT, value: 640MiB}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 768Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: notify
spec:
  selector: {app.kubernetes.io/component: notify}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: notify
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: notify}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: notify
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: notify}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
