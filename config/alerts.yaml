# Prometheus alert rules. They expect the scrape job to be named "outrider". See docs/operations.md.
groups:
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
        expr: sum by (instance) (rate(outrider_requests_total{outcome="missing_extent"}[2m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Readers of {{ $labels.instance }} are held up at a hole in a log. 'outrider ls' shows it."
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
