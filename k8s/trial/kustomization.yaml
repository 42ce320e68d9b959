# Orderfeed with one MongoDB, one NATS and one S3 server, reached by port-forward. Not for production: the stores have
# no redundancy, backups or TLS. See docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: orderfeed
resources:
  - ../base
  - ../../deploy
  - mongodb.yaml
  - nats.yaml
  - s3.yaml
  - front-door.yaml
  - network-policies.yaml
configMapGenerator:
  - name: settings
    behavior: merge
    envs: [settings.env]
  - name: front-door
    behavior: merge
    files: [upstreams.conf]
patches:
  - path: restricted.yaml
    target: {kind: StatefulSet}
  - path: restricted.yaml
    target: {kind: Deployment, name: front-door}
  - patch: '{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: orderfeed}, $patch: delete}'
    target: {kind: Gateway}
  - patch: '{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: orderfeed}, $patch: delete}'
    target: {kind: HTTPRoute}
  # One instance of each fits a laptop.
  - patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
    target: {kind: HorizontalPodAutoscaler}
