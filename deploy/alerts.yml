# Example alerts for Prometheus, which expect a run every night and scrape jobs called lodge and ispp.
# Every worker reports the ledger's figures, so they are combined with max, never with sum.
groups:
  - name: lodge
    rules:
      - alert: LodgeDown
        expr: up{job="lodge"} == 0 or absent(up{job="lodge"})
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "A Lodge process is not answering. Its log has the cause."}
      - alert: LodgeServiceUnusable
        expr: lodge_up == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Lodge cannot use its {{ $labels.service }}. `lodge check` gives the cause."}
      - alert: LodgeNoRecentSuccess
        # The first line covers a period that has stopped succeeding; the rest, an institution that has never run.
        expr: |
          max by (institution, return, period) (lodge_last_success_timestamp_seconds) < time() - 26 * 3600
          or (max by (institution, return) (lodge_proposals_waiting) unless max by (institution, return) (lodge_last_success_timestamp_seconds))
        for: 2h
        labels: {severity: critical}
        annotations: {summary: "No run has succeeded for over a day. See `lodge status` and `lodge schedule`."}
      - alert: LodgeRunFailed
        expr: max by (institution, return, period) (lodge_latest_run_failed) == 1
        labels: {severity: warning}
        annotations: {summary: "The latest run failed. `lodge status` gives the cause."}
      - alert: LodgeRunPaused
        expr: max by (institution, return) (lodge_unfinished_runs{state="paused"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "A run is paused. Put right what `lodge status` names, then `lodge retry`."}
      - alert: LodgeUnknownOutcomes
        expr: max by (institution, return) (lodge_unknown_outcomes) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Some writes may or may not have landed. A run settles them once the register answers."}
      - alert: LodgeChangesRefused
        expr: max by (institution, return, period) (lodge_changes{outcome="refused"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The register refused some changes. The console's Problems page has its reasons."}
      - alert: LodgeProposalsExpiring
        expr: min by (institution, return) (lodge_next_proposal_expiry_timestamp_seconds) < time() + 3 * 86400
        labels: {severity: warning}
        annotations: {summary: "A proposal expires within three days unless someone answers it."}
      - alert: LodgeRateLimited
        expr: max by (institution, return) (rate(lodge_rate_limit_wait_seconds_total[30m])) > 0.5
        for: 4h
        labels: {severity: info}
        annotations: {summary: "Requests have been waiting on the rate limit for hours, which only a large first load should cause."}
      - alert: LodgeTokenExpiring
        expr: min by (institution, return) (lodge_token_expiry_timestamp_seconds) < time() + 14 * 86400
        labels: {severity: warning}
        annotations: {summary: "The token expires within 14 days. Renew it, and update register.token_expires."}
      - alert: LodgeNotificationsUndelivered
        expr: max by (institution, return) (lodge_undelivered_notifications) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Notifications are not getting through. `lodge check` gives the cause."}

  - name: ispp
    rules:
      - alert: AggregatorDown
        expr: up{job="ispp"} == 0 or ispp_up == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A copy of the aggregator is not answering, or cannot use its database."}
      - alert: AggregatorUploadsFailing
        expr: sum(increase(ispp_uploads_total{status="SYSTEM_ERROR"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Uploads keep getting SYSTEM_ERROR. The log has any cause that is not the sender's."}
      - alert: AggregatorDuplicatesWaiting
        expr: max(ispp_duplicates_waiting) > 0
        for: 7d
        labels: {severity: info}
        annotations: {summary: "Possible duplicates have waited a week. See `lodge ispp duplicates`."}
