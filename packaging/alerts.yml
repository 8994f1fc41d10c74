# Example rules for Prometheus, on the metrics of `graphtapd --metrics`.
groups:
  - name: graphtap
    rules:
      - alert: GraphtapDecodingSlowed
        expr: |
          rate(graphtap_run_seconds_sum{batch="single"}[15m])
            / rate(graphtap_run_seconds_count{batch="single"}[15m])
          > 2 * rate(graphtap_run_seconds_sum{batch="single"}[1d])
            / rate(graphtap_run_seconds_count{batch="single"}[1d])
        for: 15m
        annotations:
          summary: "{{ $labels.program }} decodes at under half of its usual speed"
      - alert: GraphtapFallbackToCpu
        expr: |
          sum by (instance, program) (rate(graphtap_fallback_seconds_total[15m]))
          > 0.1 * sum by (instance, program) (rate(graphtap_run_seconds_sum[15m]))
        for: 15m
        annotations:
          summary: "{{ $labels.program }} spends over a tenth of its time in nodes left on the CPU"
      - alert: GraphtapLosesRuns
        expr: rate(graphtap_lost_total[15m]) > 0
        for: 15m
        annotations:
          summary: "graphtap drops work of {{ $labels.program }} ({{ $labels.cause }})"
      - alert: GraphtapDaemonIsDown
        expr: time() - graphtap_last_write_timestamp_seconds > 300
        annotations:
          summary: "graphtapd on {{ $labels.instance }} has stopped writing its metrics"
