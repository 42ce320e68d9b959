version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - rowserrcheck
  exclusions:
    presets:
      - std-error-handling # unchecked Close, Flush, Fprint and Remove
  settings:
    exhaustive:
      explicit-exhaustive-switch: true # only under //exhaustive:enforce
    staticcheck:
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, "-QF*"]
    # Who may import whom. Tests are exempt where they need a running server to test against.
    depguard:
      rules:
        orders-service:
          list-mode: lax
          files: ["${base-path}/services/orders/**"]
          allow: [github.com/orderfeed/orderfeed/services/orders]
          deny: &other-services
            - pkg: github.com/orderfeed/orderfeed/services
              desc: services never import one another
        export-service:
          list-mode: lax
          files: ["${base-path}/services/export/**"]
          allow: [github.com/orderfeed/orderfeed/services/export]
          deny: *other-services
        notify-service:
          list-mode: lax
          files: ["${base-path}/services/notify/**"]
          allow: [github.com/orderfeed/orderfeed/services/notify]
          deny: *other-services
        shared-code:
          list-mode: lax
          files: ["${base-path}/internal/**"]
          deny:
            - pkg: github.com/orderfeed/orderfeed/services
              desc: only the wiring in app knows the services
        base-layer:
          list-mode: lax
          files: ["${base-path}/internal/base/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/internal/storage, desc: &upward "no import points upward; see docs/architecture.md"}
            - {pkg: github.com/orderfeed/orderfeed/internal/api, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/order/, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/webhook, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/orderstore, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/changes, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/erasure, desc: *upward}
        storage-layer:
          list-mode: lax
          files: ["${base-path}/internal/storage/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/internal/api, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/order/, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/webhook, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/orderstore, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/changes, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/erasure, desc: *upward}
        api-layer:
          list-mode: lax
          files: ["${base-path}/internal/api/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/internal/order/, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/webhook, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/orderstore, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/changes, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/erasure, desc: *upward}
        order-layer:
          list-mode: lax
          files: ["${base-path}/internal/order/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/internal/webhook, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/orderstore, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/changes, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/erasure, desc: *upward}
        webhook-layer:
          list-mode: lax
          files: ["${base-path}/internal/webhook/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/internal/orderstore, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/changes, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/erasure, desc: *upward}
        orderstore-layer:
          list-mode: lax
          files: ["${base-path}/internal/orderstore/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/internal/changes, desc: *upward}
            - {pkg: github.com/orderfeed/orderfeed/internal/erasure, desc: *upward}
        below-the-wiring:
          list-mode: lax
          files: ["${base-path}/internal/**", "${base-path}/services/**", "${base-path}/pkg/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/app, desc: *upward}
        public-packages:
          list-mode: lax
          files: ["${base-path}/pkg/**", "!$test"]
          deny:
            - {pkg: github.com/orderfeed/orderfeed/internal, desc: &no-server public packages pull in no server code or store driver}
            - {pkg: github.com/orderfeed/orderfeed/services, desc: *no-server}
            - {pkg: github.com/gorilla/mux, desc: *no-server}
            - {pkg: go.mongodb.org, desc: *no-server}
            - {pkg: github.com/nats-io, desc: *no-server}
            - {pkg: github.com/aws, desc: *no-server}
            - {pkg: github.com/minio, desc: *no-server}
            - {pkg: github.com/versity, desc: *no-server}
        sqlite:
          list-mode: lax
          files: ["${base-path}/pkg/**", "!${base-path}/pkg/replica/sqlite/**", "!$test"]
          deny:
            - {pkg: modernc.org, desc: &no-sqlite only pkg/replica/sqlite pulls in SQLite}
            - {pkg: github.com/orderfeed/orderfeed/pkg/replica/sqlite, desc: *no-sqlite}
        postgres:
          list-mode: lax
          files: ["${base-path}/pkg/**", "!${base-path}/pkg/replica/postgres/**", "!$test"]
          deny:
            - {pkg: github.com/jackc, desc: &no-pgx only pkg/replica/postgres pulls in pgx}
            - {pkg: github.com/orderfeed/orderfeed/pkg/replica/postgres, desc: *no-pgx}

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
