# Prometheus alert rules. A group stays silent where its metrics are not scraped.
groups:
  # The sidecar's. They expect its scrape job to be named "outrider". See docs/operations.md.
  - name: outrider
    rules:
      - alert: OutriderDown
        expr: up{job="outrider"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer, so its broker reads ahead by itself."
      - alert: OutriderWrongBucket
        expr: sum by (instance) (rate(outrider_requests_total{outcome="wrong_bucket"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} and its broker have different buckets or prefixes, so segments may be going to the wrong place. Both logs name the two."
      - alert: OutriderCorruptSegment
        expr: sum by (instance) (increase(outrider_requests_total{outcome="corrupt"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} met a damaged object. Its log names it."
      - alert: OutriderMissingSegment
        expr: sum by (instance) (rate(outrider_requests_total{outcome=~"no_such_segment|missing_extent"}[2m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Readers of {{ $labels.instance }} are held up at a segment that the bucket lacks. Its status page and its log name it."
      - alert: OutriderStoreUnavailable
        expr: sum by (instance) (rate(outrider_requests_total{outcome="store_unavailable"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The store fails or refuses the reads of {{ $labels.instance }}. Its log says why."
      - alert: OutriderRefusingReads
        expr: sum by (instance, outcome) (rate(outrider_requests_total{outcome=~"overloaded|too_large|unsupported|unauthorized|internal"}[2m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps answering {{ $labels.outcome }}, so its broker repeats those reads or does them itself."
      - alert: OutriderSlowReads
        expr: histogram_quantile(0.9, sum by (instance, le) (rate(outrider_read_wait_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A tenth of the reads of {{ $labels.instance }} take longer than a broker waits by default."
      - alert: OutriderShortOfMemory
        expr: avg_over_time(outrider_memory_waiters[5m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Readers of {{ $labels.instance }} queue for memory. Raise prefetch.memory.budget."
      - alert: OutriderDownloadingAgain
        expr: avg_over_time(outrider_streams_starved[5m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The replays of {{ $labels.instance }} do not fit its budget and download bytes again. Its log names a budget that would do."
      - alert: OutriderThrottled
        expr: sum by (instance) (rate(outrider_s3_throttles_total[5m])) > 0.05 * sum by (instance) (rate(outrider_s3_requests_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The store throttles over 5% of the requests of {{ $labels.instance }}."
      - alert: OutriderWastingDownloads
        expr: rate(outrider_wasted_bytes_total[15m]) > rate(outrider_delivered_bytes_total[15m]) + 1024 * 1024
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops more bytes unread than it delivers."
  # The plugin's. They need the brokers scraped with jmx-exporter.yaml, under any job. See docs/plugin-metrics.md.
  - name: outrider-plugin
    rules:
      # One failure stays in the range for ten minutes, so it takes at least three to fire.
      - alert: OutriderUploadsFailing
        expr: sum by (instance) (increase(outrider_plugin_upload_errors_total[10m])) > 0
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to upload segments, which stay on its disk until it succeeds. Its log says why."
      - alert: OutriderDeletesFailing
        expr: sum by (instance) (increase(outrider_plugin_delete_errors_total[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to delete segments, which stay in the bucket past their retention. Its log says why."
      - alert: OutriderDirectReadsFailing
        expr: sum by (instance) (rate(outrider_plugin_read_errors_total{path="direct"}[2m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to read tiered segments from the store, so consumers are held up. Its log says why."
      # Without a sidecar.url, the first metric is absent and the second is 0. The second stays 1 after
      # one refusal until the next read, so it counts only while the broker is reading.
      - alert: OutriderRunningWithoutSidecar
        expr: >-
          sum by (instance) (
            outrider_plugin_sidecar_agrees == 0
            or (outrider_plugin_falling_back == 1 and rate(outrider_plugin_direct_reads_total[5m]) > 0)
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The sidecar of {{ $labels.instance }} is away, has another bucket or prefix, or refuses its reads, so the broker reads ahead by itself. The broker's log says which."
