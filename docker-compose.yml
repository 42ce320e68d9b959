# Orderfeed on one machine: run `deploy/secrets compose` once, then `docker compose up --build --wait`.
# See docs/deploying.md.
name: orderfeed

x-container: &container
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}
  stop_grace_period: 30s

x-probe: &probe
  interval: 5s
  timeout: 5s
  start_period: 2m

x-service: &service
  <<: *container
  build: .
  env_file: [{path: deploy/defaults.env}, {path: deploy/settings.env, required: false}]
  healthcheck:
    <<: *probe
    # A start may migrate the database before it answers.
    start_period: 1h
    test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/readyz"]

x-settings: &settings
  ORDERFEED_LISTEN: ":8080"
  ORDERFEED_METRICS_LISTEN: ":9090"
  ORDERFEED_MONGO_URI: "mongodb://orderfeed:${MONGO_PASSWORD:?run deploy/secrets compose}@mongodb:27017/orderfeed\
    ?authSource=admin&directConnection=true"
  ORDERFEED_SECRET: "${SERVER_SECRET:?run deploy/secrets compose}"
  ORDERFEED_PREVIOUS_SECRET: "${PREVIOUS_SERVER_SECRET:-}"

services:
  front-door:
    <<: *container
    image: nginxinc/nginx-unprivileged:1.30.6-alpine
    entrypoint: [nginx, -c, /etc/orderfeed/nginx.conf]
    volumes: ["./deploy/front-door:/etc/orderfeed:ro,z"]
    ports: ["127.0.0.1:${API_PORT:-8080}:8080"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/readyz"]
    depends_on:
      orders: {condition: service_healthy}
      export: {condition: service_healthy}
      notify: {condition: service_healthy}

  orders:
    <<: *service
    command: [serve, orders]
    environment:
      <<: *settings
      ORDERFEED_NATS_URL: "nats://orderfeed:${NATS_PASSWORD:?run deploy/secrets compose}@nats:4222"
    depends_on:
      mongodb: {condition: service_healthy}
      nats: {condition: service_started}

  export:
    <<: *service
    command: [serve, export]
    environment:
      <<: *settings
      ORDERFEED_S3_DRIVER: minio
      ORDERFEED_S3_ENDPOINT: http://s3:7070
      ORDERFEED_S3_PUBLIC_ENDPOINT: "${S3_PUBLIC_ENDPOINT:-http://127.0.0.1:${S3_PORT:-7070}}"
      ORDERFEED_S3_BUCKET: orderfeed
      ORDERFEED_S3_ACCESS_KEY: "${S3_ACCESS_KEY:?run deploy/secrets compose}"
      ORDERFEED_S3_SECRET_KEY: "${S3_SECRET_KEY:?run deploy/secrets compose}"
    depends_on:
      mongodb: {condition: service_healthy}
      s3: {condition: service_healthy}

  notify:
    <<: *service
    command: [serve, notify]
    environment: *settings
    depends_on:
      mongodb: {condition: service_healthy}

  mongodb:
    <<: *container
    image: mongo:8.0.38
    user: "999:999"
    entrypoint: [bash, /etc/orderfeed/mongodb.sh]
    environment:
      HOME: /tmp
      # The image sets rseq=0, with which MongoDB does not run on Linux 6.19 to 7.0.13 (SERVER-121912).
      GLIBC_TUNABLES: glibc.pthread.rseq=1
      MONGO_PASSWORD: "${MONGO_PASSWORD:?run deploy/secrets compose}"
      MONGO_ADMIN_PASSWORD: "${MONGO_ADMIN_PASSWORD:?run deploy/secrets compose}"
    volumes: ["mongodb:/data/db", "./deploy/stores:/etc/orderfeed:ro,z"]
    ulimits: {nofile: 64000}
    healthcheck:
      <<: *probe
      test: [CMD, test, -e, /tmp/ready]

  nats:
    <<: *container
    image: nats:2.15.3-alpine
    entrypoint: [nats-server, --config, /etc/orderfeed/nats-server.conf]
    environment:
      SERVICE_PASSWORD: "${NATS_PASSWORD:?run deploy/secrets compose}"
      SUBSCRIBER_PASSWORD: "${NATS_SUBSCRIBER_PASSWORD:?run deploy/secrets compose}"
    volumes:
      - nats:/data
      - ./deploy/stores/nats-server.conf:/etc/orderfeed/nats-server.conf:ro,z
      - ./internal/localstack/nats.conf:/etc/orderfeed/nats.conf:ro,z
    ports: ["127.0.0.1:${NATS_PORT:-4222}:4222"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8222/healthz"]

  s3:
    <<: *container
    image: versity/versitygw:v1.8.0
    entrypoint: [sh, /etc/orderfeed/s3.sh]
    environment:
      ROOT_ACCESS_KEY: "${S3_ACCESS_KEY:?run deploy/secrets compose}"
      ROOT_SECRET_KEY: "${S3_SECRET_KEY:?run deploy/secrets compose}"
    volumes: ["s3:/data", "./deploy/stores:/etc/orderfeed:ro,z"]
    ports: ["127.0.0.1:${S3_PORT:-7070}:7070"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:7070/health"]

volumes:
  mongodb:
  nats:
  s3:
