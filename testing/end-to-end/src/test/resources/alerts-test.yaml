# For promtool test rules.
rule_files: [../../../../../config/alerts.yaml]
tests:
  - name: a sick sidecar raises each of its alerts, and a well one none
    interval: 1m
    input_series:
      - {series: 'up{job="outrider", instance="sick"}', values: 0x60}
      - {series: 'outrider_requests_total{instance="sick", outcome="corrupt"}', values: 0x45 1x15}
      - {series: 'outrider_requests_total{instance="sick", outcome="no_such_segment"}', values: 0+1x60}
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

  - name: failures that go on raise an alert, and passing ones never do
    interval: 1m
    input_series:
      - {series: 'outrider_plugin_upload_errors_total{instance="denied"}', values: 0+2x60}
      - {series: 'outrider_plugin_delete_errors_total{instance="denied"}', values: 0+2x60}
      - {series: 'outrider_plugin_read_errors_total{instance="denied", path="direct", kind="records"}', values: 0+100x60}
      # A store that hangs fails each upload only at its deadline.
      - {series: 'outrider_plugin_upload_errors_total{instance="hanging"}', values: 0x5 1x5 2x5 3x5 4x5 5x5 6x5 7x5 8x5 9x5}
      - {series: 'outrider_plugin_upload_errors_total{instance="twice"}', values: 0x10 1x7 2x41}
      - {series: 'outrider_plugin_delete_errors_total{instance="twice"}', values: 0x10 1x7 2x41}
      - {series: 'outrider_plugin_read_errors_total{instance="twice", path="direct", kind="records"}', values: 0x10 1x7 2x41}
      - {series: 'outrider_plugin_upload_errors_total{instance="restarted"}', values: 9x20 0x39}
      - {series: 'outrider_plugin_read_errors_total{instance="late-sidecar", path="sidecar", kind="records"}', values: 0+10x60}
    promql_expr_test:
      - expr: count by (alertname, instance) (max_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="OutriderUploadsFailing", instance="denied"}', value: 1}
          - {labels: '{alertname="OutriderUploadsFailing", instance="hanging"}', value: 1}
          - {labels: '{alertname="OutriderDeletesFailing", instance="denied"}', value: 1}
          - {labels: '{alertname="OutriderDirectReadsFailing", instance="denied"}', value: 1}

  - name: only a broker that was given a sidecar can miss it
    interval: 1m
    input_series:
      - {series: 'outrider_plugin_sidecar_agrees{instance="away-and-idle"}', values: 0x60}
      - {series: 'outrider_plugin_falling_back{instance="away-and-idle"}', values: 1x60}
      - {series: 'outrider_plugin_direct_reads_total{instance="away-and-idle"}', values: 0x60}
      - {series: 'outrider_plugin_sidecar_agrees{instance="away-and-reading"}', values: 0x60}
      - {series: 'outrider_plugin_falling_back{instance="away-and-reading"}', values: 1x60}
      - {series: 'outrider_plugin_direct_reads_total{instance="away-and-reading"}', values: 0+100x60}
      - {series: 'outrider_plugin_sidecar_agrees{instance="wrong-token"}', values: 1x60}
      - {series: 'outrider_plugin_falling_back{instance="wrong-token"}', values: 1x60}
      - {series: 'outrider_plugin_direct_reads_total{instance="wrong-token"}', values: 0+100x60}
      - {series: 'outrider_plugin_falling_back{instance="alone"}', values: 0x60}
      - {series: 'outrider_plugin_direct_reads_total{instance="alone"}', values: 0+100x60}
      - {series: 'outrider_plugin_sidecar_agrees{instance="refused-once"}', values: 1x60}
      - {series: 'outrider_plugin_falling_back{instance="refused-once"}', values: 0x10 1x49}
      - {series: 'outrider_plugin_direct_reads_total{instance="refused-once"}', values: 0x10 5x49}
      - {series: 'outrider_plugin_sidecar_agrees{instance="sidecar-restarted"}', values: 1x10 0x3 1x45}
      - {series: 'outrider_plugin_falling_back{instance="sidecar-restarted"}', values: 0x10 1x3 0x45}
      - {series: 'outrider_plugin_direct_reads_total{instance="sidecar-restarted"}', values: 0x10 0+100x3 300x45}
      - {series: 'outrider_plugin_sidecar_agrees{instance="moved-prefix"}', values: 1x60}
      - {series: 'outrider_plugin_falling_back{instance="moved-prefix"}', values: 0x60}
      - {series: 'outrider_plugin_direct_reads_total{instance="moved-prefix"}', values: 0+100x60}
    promql_expr_test:
      - expr: count by (alertname, instance) (max_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="OutriderRunningWithoutSidecar", instance="away-and-idle"}', value: 1}
          - {labels: '{alertname="OutriderRunningWithoutSidecar", instance="away-and-reading"}', value: 1}
          - {labels: '{alertname="OutriderRunningWithoutSidecar", instance="wrong-token"}', value: 1}
