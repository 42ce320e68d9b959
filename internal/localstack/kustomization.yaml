# Hands the NATS accounts to k8s/trial.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: nats-accounts
    files: [nats.conf]
