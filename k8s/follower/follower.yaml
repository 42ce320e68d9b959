apiVersion: apps/v1
kind: Deployment
metadata:
  name: follower
spec:
  # Only one sync can hold a schema, so the old pod must end before the new one starts.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: follower}
  template:
    metadata:
      labels: {app.kubernetes.io/component: follower}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        # It has no probes. It waits out outages by itself, and exits on any other fault.
        - name: orderfeed
          image: orderfeed:local
          args: [sync, "$(POSTGRES_URL)", --follow]
          env:
            - name: ORDERFEED_URL
              valueFrom: {secretKeyRef: {name: follower, key: ORDERFEED_URL}}
            - name: ORDERFEED_API_KEY
              valueFrom: {secretKeyRef: {name: follower, key: ORDERFEED_API_KEY}}
            - name: POSTGRES_URL
              valueFrom: {secretKeyRef: {name: follower, key: POSTGRES_URL}}
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: follower, key: PGPASSWORD}}
            - {name: GOMEMLIMIT, value: 200MiB}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# The follower calls the API, fetches the parts of an export from S3, and writes to PostgreSQL.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: follower
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: follower}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}, {port: 8080}, {port: 5432}]
