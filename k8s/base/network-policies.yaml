# What these policies do not allow is denied. The stores are allowed by their usual ports, as only you know where they are.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all-but-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: every-service
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: orderfeed}
  policyTypes: [Ingress, Egress]
  ingress:
    # The API asks for a key. The metrics do not.
    - ports: [{port: 8080}]
    - ports: [{port: 9090}]
      from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress:
    - ports: [{port: 27017}]
    - ports: [{port: 4318}]
      to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
---
# Some controllers run a Gateway's proxy in the Gateway's namespace, with this label. The proxy must reach the services
# and its own controller, and each controller uses other ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {gateway.networking.k8s.io/gateway-name: orderfeed}
  policyTypes: [Ingress, Egress]
  ingress: [{}]
  egress:
    - to: [{namespaceSelector: {}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: orders-to-nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: orders}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: export-to-s3
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: export}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
---
# The service checks webhook addresses itself. This policy is a second protection.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: notify-to-receivers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: notify}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]}
        - ipBlock: {cidr: "2000::/3"}
