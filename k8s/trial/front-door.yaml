# In place of the base's Gateway, so that a trial needs no gateway controller.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: front-door
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: front-door}
  template:
    metadata:
      labels: {app.kubernetes.io/component: front-door}
    spec:
      containers:
        - name: server
          image: nginxinc/nginx-unprivileged:1.30.6-alpine
          command: [nginx, -c, /etc/orderfeed/nginx.conf]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
      volumes:
        - {name: config, configMap: {name: front-door}}
