# An overlay sets the class, the host name and ORDERFEED_PUBLIC_URL: see docs/deploying.md.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: orderfeed
spec:
  gatewayClassName: set-in-your-overlay
  listeners:
    - name: https
      hostname: orderfeed.example.com
      port: 443
      protocol: HTTPS
      tls:
        mode: Terminate
        certificateRefs: [{name: orderfeed-tls}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: orderfeed
spec:
  parentRefs: [{name: orderfeed}]
  # A timeout covers the whole exchange, and some gateways default to 15 seconds. Three minutes let a slow client send
  # 16 MiB. Paths with streams have no timeout (0s); there the services drop a client that stops reading.
  rules:
    - matches:
        - path: {type: PathPrefix, value: /}
      backendRefs: [{name: orders, port: 8080}]
      timeouts: {request: 3m}
    - matches:
        - path: {type: PathPrefix, value: /v1/changes}
      backendRefs: [{name: orders, port: 8080}]
      timeouts: {request: 0s}
    - matches:
        - path: {type: PathPrefix, value: /v1/exports}
      backendRefs: [{name: export, port: 8080}]
      timeouts: {request: 0s}
    - matches:
        - path: {type: PathPrefix, value: /v1/callback-secret}
        - path: {type: PathPrefix, value: /v1/webhook-endpoints}
        - path: {type: PathPrefix, value: /v1/webhook-deliveries}
        - path: {type: PathPrefix, value: /v1/webhook-redeliveries}
      backendRefs: [{name: notify, port: 8080}]
      timeouts: {request: 3m}
