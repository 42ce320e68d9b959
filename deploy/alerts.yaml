# Prometheus alert rules. They expect the services to be scraped as the job "orderfeed".
# docs/operating.md says what to do about each.
groups:
  - name: orderfeed
    rules:
      - alert: OrderfeedReplicaDown
        expr: up{job="orderfeed"} == 0 or absent(up{job="orderfeed"})
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "A replica cannot be scraped. {{ $labels.instance }}"}
      - alert: OrderfeedStoreDown
        expr: min by (store) (orderfeed_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A replica cannot reach {{ $labels.store }}."}
      - alert: OrderfeedRequestsFailing
        expr: |
          sum(rate(orderfeed_http_requests_total{route=~"/v1/.*", status=~"5.."}[5m]))
            / sum(rate(orderfeed_http_requests_total{route=~"/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $value | humanizePercentage }} of requests fail on the server's side."}
      - alert: OrderfeedRequestsSlow
        expr: |
          histogram_quantile(0.99, sum by (le, method, route) (
            rate(orderfeed_http_request_duration_seconds_bucket{route=~"/v1/.*", route!="/v1/order-batches"}[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "One {{ $labels.method }} {{ $labels.route }} in a hundred takes over a second."}
      - alert: OrderfeedCommitsConflicting
        expr: sum(rate(orderfeed_commit_conflicts_total[5m])) > 5 * sum(rate(orderfeed_commits_total[5m]))
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Order writes are run again more than five times for each commit."}
      - alert: OrderfeedRelayBehind
        expr: max(orderfeed_feed_relay_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The NATS stream is {{ $value | humanizeDuration }} behind MongoDB."}
      - alert: OrderfeedExportsFailing
        # A replica's first failure starts the series, and so is no increase.
        expr: |
          sum(increase(orderfeed_export_jobs_total{outcome="failed"}[30m])) > 0
            or sum(orderfeed_export_jobs_total{outcome="failed"} unless orderfeed_export_jobs_total{outcome="failed"} offset 30m) > 0
        labels: {severity: warning}
        annotations: {summary: "Exports failed in the last half hour."}
      - alert: OrderfeedExportsStalled
        expr: max(orderfeed_export_queued_jobs) > 0 and sum(rate(orderfeed_export_bytes_total[10m])) == 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Exports are queued and no part is being written."}
      - alert: OrderfeedExportsQueueing
        expr: max(orderfeed_export_queued_jobs) > 20
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} exports wait to start."}
      - alert: OrderfeedWebhooksUnreachable
        expr: |
          sum(rate(orderfeed_webhook_attempts_total{outcome=~"timeout|unreachable"}[15m]))
            / sum(rate(orderfeed_webhook_attempts_total[15m])) > 0.9
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Almost no webhook reaches its receiver."}
