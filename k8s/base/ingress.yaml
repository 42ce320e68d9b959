apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: orderfeed
  # For controllers that take ingress-nginx's annotations. Give any other the same settings in its own way.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 16m
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "180"
    # Its log would hold query strings, and with them the tokens of event links.
    nginx.ingress.kubernetes.io/enable-access-log: "false"
spec:
  tls:
    - {hosts: [orderfeed.example.com], secretName: orderfeed-tls}
  rules:
    - host: orderfeed.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: orders, port: {name: http}}}}
          - {path: /v1/exports, pathType: Prefix, backend: {service: {name: export, port: {name: http}}}}
          - {path: /v1/callback-secret, pathType: Prefix, backend: {service: {name: notify, port: {name: http}}}}
          - {path: /v1/webhook-endpoints, pathType: Prefix, backend: {service: {name: notify, port: {name: http}}}}
          - {path: /v1/webhook-deliveries, pathType: Prefix, backend: {service: {name: notify, port: {name: http}}}}
          - {path: /v1/webhook-redeliveries, pathType: Prefix, backend: {service: {name: notify, port: {name: http}}}}
