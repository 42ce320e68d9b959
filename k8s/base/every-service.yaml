# A patch with what the three Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  # Longer than the startup probe allows.
  progressDeadlineSeconds: 3900
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: orderfeed}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The drain delay, then up to 20 s for requests under way.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: store-tls, secret: {secretName: orderfeed-store-tls, optional: true}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: orderfeed}
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: orderfeed
          image: orderfeed:local
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          volumeMounts:
            - {name: store-tls, mountPath: /tls, readOnly: true}
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: ORDERFEED_MONGO_URI
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_MONGO_URI}}
            - name: ORDERFEED_SECRET
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_SECRET}}
            - name: ORDERFEED_PREVIOUS_SECRET
              valueFrom: {secretKeyRef: {name: orderfeed, key: ORDERFEED_PREVIOUS_SECRET, optional: true}}
          # One hour, because a start may migrate the database before it answers. After a restart the migration resumes.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 1800}
          # /healthz fails when a background job is stuck, and not when a store is away.
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
          # This fails more slowly than a MongoDB election ends. Otherwise an election would make all instances unready.
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 4}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
