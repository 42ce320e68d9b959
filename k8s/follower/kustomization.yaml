# An example of a follower that keeps one tenant's orders in PostgreSQL. It runs beside k8s/base, and needs
# a Secret named follower: see docs/postgresql.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: orderfeed
resources:
  - follower.yaml
