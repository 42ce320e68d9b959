apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: orders}
  template:
    metadata:
      labels: {app.kubernetes.io/component: orders}
    spec:
      containers:
        - name: orderfeed
          args: [serve, orders]
          env:
            - {name: GOMEMLIMIT, value: 900MiB}
            - name: ORDERFEED_NATS_URL
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_NATS_URL}}
          resources:
            # One tenant can make the service use 512 MiB. The limit leaves room for several that do so at once.
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  selector: {app.kubernetes.io/component: orders}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: orders}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: orders
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: orders}
  minReplicas: 2
  # One tenant's writes do not get faster with more instances, which then conflict.
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
