# For promtool test rules: "sick" must raise every alert, and "well" none.
rule_files: [../../../../config/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="outrider", instance="sick"}', values: 0x60}
      - {series: 'outrider_requests_total{instance="sick", outcome="corrupt"}', values: 0x45 1x15}
      - {series: 'outrider_requests_total{instance="sick", outcome="missing_extent"}', values: 0+1x60}
      - {series: 'outrider_requests_total{instance="sick", outcome="store_unavailable"}', values: 0+1x60}
      - {series: 'outrider_requests_total{instance="sick", outcome="unauthorized"}', values: 0+1x60}
      - {series: 'outrider_requests_total{instance="sick", outcome="wrong_bucket"}', values: 0+60x60}
      - {series: 'outrider_read_wait_seconds_bucket{instance="sick", le="0.5"}', values: 0+80x60}
      - {series: 'outrider_read_wait_seconds_bucket{instance="sick", le="1.0"}', values: 0+100x60}
      - {series: 'outrider_read_wait_seconds_bucket{instance="sick", le="+Inf"}', values: 0+100x60}
      - {series: 'outrider_memory_waiters{instance="sick"}', values: 5x60}
      - {series: 'outrider_streams_starved{instance="sick"}', values: 140x60}
      - {series: 'outrider_s3_throttles_total{instance="sick"}', values: 0+10x60}
      - {series: 'outrider_s3_requests_total{instance="sick", operation="get"}', values: 0+100x60}
      - {series: 'outrider_wasted_bytes_total{instance="sick"}', values: 0+900000000x60}
      - {series: 'outrider_delivered_bytes_total{instance="sick"}', values: 0+100000000x60}

      - {series: 'up{job="outrider", instance="well"}', values: 1x60}
      - {series: 'outrider_requests_total{instance="well", outcome="no_such_index"}', values: 0+100x60}
      - {series: 'outrider_requests_total{instance="well", outcome="store_unavailable"}', values: 0x47 3x13}
      - {series: 'outrider_requests_total{instance="well", outcome="wrong_bucket"}', values: 0x47 1x13}
      - {series: 'outrider_read_wait_seconds_bucket{instance="well", le="0.5"}', values: 0+95x60}
      - {series: 'outrider_read_wait_seconds_bucket{instance="well", le="1.0"}', values: 0+100x60}
      - {series: 'outrider_read_wait_seconds_bucket{instance="well", le="+Inf"}', values: 0+100x60}
      - {series: 'outrider_memory_waiters{instance="well"}', values: 0x60}
      - {series: 'outrider_streams_starved{instance="well"}', values: 0x60}
      - {series: 'outrider_s3_throttles_total{instance="well"}', values: 0+1x60}
      - {series: 'outrider_s3_requests_total{instance="well", operation="get"}', values: 0+100x60}
      - {series: 'outrider_wasted_bytes_total{instance="well"}', values: 0+1000000x60}
      - {series: 'outrider_delivered_bytes_total{instance="well"}', values: 0x60}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{instance="sick"}', value: 11}
