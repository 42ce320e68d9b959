# Hands k8s/trial the files that docker-compose.yml mounts. Kustomize reads no file outside a kustomization's folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../internal/localstack
configMapGenerator:
  - name: front-door
    files: [front-door/nginx.conf]
  - name: stores
    files: [stores/mongodb.sh, stores/mongodb.js, stores/nats-server.conf, stores/s3.sh]
