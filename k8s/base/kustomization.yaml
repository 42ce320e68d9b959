# The three services, for stores that you bring. They need a Secret named orderfeed, and an overlay that sets
# ORDERFEED_PUBLIC_URL: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: orderfeed
resources:
  - namespace.yaml
  - orders.yaml
  - export.yaml
  - notify.yaml
  - gateway.yaml
  - network-policies.yaml
patches:
  - path: every-service.yaml
    target: {kind: Deployment}
configMapGenerator:
  - name: settings
    envs: [settings.env]
