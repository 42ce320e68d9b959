# Prometheus alert rules. They expect the services to be scraped as the job "orderfeed".
# docs/operating.md says what to do about each.
groups:
  - name: orderfeed
    rules:
      - alert: OrderfeedReplicaDown
        expr: up{job="orderfeed"} == 0 or absent(up{job="orderfeed"})
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "An instance cannot be scraped. {{ $labels.instance }}"}
      - alert: OrderfeedStoreDown
        expr: min by (store) (orderfeed_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "An instance cannot reach {{ $labels.store }}."}
      - alert: OrderfeedJobFailing
        expr: max by (name) (orderfeed_job_failing) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The background job '{{ $labels.name }}' keeps failing or has stalled."}
      - alert: OrderfeedJobUnsteady
        # A job that fails at one record and succeeds at the next is not failing for long.
        expr: |
          sum by (name) (increase(orderfeed_job_failures_total[10m])) > 0
            unless on (name) ALERTS{alertname="OrderfeedJobFailing", alertstate="firing"}
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The background job '{{ $labels.name }}' fails again and again."}
      - alert: OrderfeedFigureUnknown
        # A figure that could not be measured has no series, so the alerts that read it are silent.
        expr: |
          (count by (name) (orderfeed_job_failing{name="relay"}) unless on () orderfeed_feed_relay_lag_seconds)
            or (count by (name) (orderfeed_job_failing{name="export worker"}) unless on () orderfeed_export_queued_jobs)
            or (count by (name) (orderfeed_job_failing{name="order webhook sender"}) unless on () orderfeed_webhook_lag_seconds)
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No instance can measure how much work waits for the {{ $labels.name }}."}
      - alert: OrderfeedKillsRefused
        expr: sum(increase(orderfeed_mongodb_refused_kills_total[30m])) > 0
        labels: {severity: warning}
        annotations: {summary: "MongoDB refuses to end abandoned transactions or queries."}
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
      - alert: OrderfeedTenantFeedStopped
        expr: sum(increase(orderfeed_feed_tenant_failures_total[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "A tenant's events cannot be read or relayed."}
      - alert: OrderfeedExportsFailing
        # An instance's first failure starts the series, and so is no increase.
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
      - alert: OrderfeedWebhooksBehind
        expr: max(orderfeed_webhook_lag_seconds{receiver="answering"}) > 300
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Order webhooks are {{ $value | humanizeDuration }} behind, although their receiver answers."}
      - alert: OrderfeedWebhookReceiverFailing
        expr: max(orderfeed_webhook_lag_seconds{receiver="failing"}) > 3600
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Order events have waited {{ $value | humanizeDuration }} for a receiver that fails."}
