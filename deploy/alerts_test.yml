# For `promtool test rules`. Its clock starts at 0, so a timestamp here is seconds into the test.
rule_files: [alerts.yml]
evaluation_interval: 30m
tests:
  - name: all is well
    interval: 5m
    input_series:
      - {series: 'up{job="lodge"}', values: 1+0x400}
      - {series: 'lodge_up{service="database"}', values: 1+0x400}
      - {series: 'lodge_proposals_waiting{institution="a"}', values: 2+0x400}
      - {series: 'lodge_last_success_timestamp_seconds{institution="a", period="2026"}', values: 0+0x287 86400+0x112}
      - {series: 'lodge_latest_run_failed{institution="a"}', values: 0+0x400}
      - {series: 'lodge_unfinished_runs{institution="a", state="awaiting_approval"}', values: 1+0x400}
      - {series: 'lodge_unknown_outcomes{institution="a"}', values: 0+0x394 1+0x5}
      - {series: 'lodge_changes{institution="a", outcome="confirmed"}', values: 40+0x400}
      - {series: 'lodge_next_proposal_expiry_timestamp_seconds{institution="a"}', values: 1209600+0x400}
      - {series: 'lodge_token_expiry_timestamp_seconds{institution="a"}', values: 9000000+0x400}
      - {series: 'lodge_rate_limit_wait_seconds_total{institution="a"}', values: 0+1x400}
      - {series: 'ispp_uploads_total{status="OK"}', values: 0+10x400}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 33h, exp_samples: []}

  - name: each alert fires, and once however many workers report the cause
    interval: 5m
    input_series:
      - {series: 'up{job="lodge"}', values: 0+0x2100}
      - {series: 'lodge_up{service="temporal"}', values: 0+0x2100}
      - {series: 'lodge_proposals_waiting{institution="never-run"}', values: 0+0x2100}
      - {series: 'lodge_last_success_timestamp_seconds{institution="a", period="2026"}', values: 60+0x2100}
      - {series: 'lodge_latest_run_failed{institution="a", instance="1"}', values: 1+0x2100}
      - {series: 'lodge_latest_run_failed{institution="a", instance="2"}', values: 1+0x2100}
      - {series: 'lodge_unfinished_runs{institution="a", state="paused"}', values: 1+0x2100}
      - {series: 'lodge_unknown_outcomes{institution="a"}', values: 3+0x2100}
      - {series: 'lodge_changes{institution="a", outcome="refused"}', values: 1+0x2100}
      - {series: 'lodge_next_proposal_expiry_timestamp_seconds{institution="a"}', values: 700000+0x2100}
      - {series: 'lodge_token_expiry_timestamp_seconds{institution="a"}', values: 1500000+0x2100}
      - {series: 'lodge_rate_limit_wait_seconds_total{institution="a"}', values: 0+290x2100}
      - {series: 'lodge_undelivered_notifications{institution="a"}', values: 1+0x2100}
      - {series: 'ispp_up{service="database"}', values: 0+0x2100}
      - {series: 'ispp_uploads_total{status="SYSTEM_ERROR"}', values: 0+1x2100}
      - {series: 'ispp_duplicates_waiting', values: 1+0x2100}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 170h
        exp_samples:
          - {labels: '{alertname="LodgeDown"}', value: 1}
          - {labels: '{alertname="LodgeServiceUnusable"}', value: 1}
          - {labels: '{alertname="LodgeNoRecentSuccess"}', value: 2}
          - {labels: '{alertname="LodgeRunFailed"}', value: 1}
          - {labels: '{alertname="LodgeRunPaused"}', value: 1}
          - {labels: '{alertname="LodgeUnknownOutcomes"}', value: 1}
          - {labels: '{alertname="LodgeChangesRefused"}', value: 1}
          - {labels: '{alertname="LodgeProposalsExpiring"}', value: 1}
          - {labels: '{alertname="LodgeRateLimited"}', value: 1}
          - {labels: '{alertname="LodgeTokenExpiring"}', value: 1}
          - {labels: '{alertname="LodgeNotificationsUndelivered"}', value: 1}
          - {labels: '{alertname="AggregatorDown"}', value: 1}
          - {labels: '{alertname="AggregatorUploadsFailing"}', value: 1}
          - {labels: '{alertname="AggregatorDuplicatesWaiting"}', value: 1}
