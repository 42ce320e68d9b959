# Who reaches the trial's own servers. A port-forward needs no policy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stores
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [mongodb, nats, s3]}]
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: orderfeed}}}]
      ports: [{port: 27017}, {port: 4222}, {port: 7070}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: export-to-trial-s3
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: export}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/component: s3}}}]
      ports: [{port: 7070}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: front-door
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: front-door}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/name: orderfeed}}}]
      ports: [{port: 8080}]
