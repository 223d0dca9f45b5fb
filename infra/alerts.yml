# Prometheus alert rules. They expect the services to be scraped under jobs whose names start with "handoff".
groups:
  - name: handoff-ledger
    rules:
      - alert: HandoffServiceDown
        expr: up{job=~"handoff.*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer. A service that finds its log damaged exits, and its last line says why."
      - alert: HandoffNoProjector
        expr: absent(handoff_ready{service="projector"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No projector is ready, so handoffs are waiting.
      - alert: HandoffNoAuditor
        expr: absent(handoff_ready{service="auditor"} == 1)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No auditor is ready, so violations go unreported and checkpoints unsigned.
      - alert: HandoffServiceNotReady
        expr: handoff_ready == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.service }} at {{ $labels.instance }} is rebuilding, or cannot reach a server."
      - alert: HandoffRunSetAside
        expr: sum by (service) (handoff_quarantined_runs) > 0
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.service }} has set {{ $value }} runs aside. Run handoff quarantine list."
      - alert: HandoffLagging
        expr: max by (service) (handoff_lag_records) > 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.service }} is {{ $value }} records behind on a partition."
      - alert: HandoffSealsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(handoff_seal_latency_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One handoff in a hundred waits more than a second for its outcome.
      - alert: HandoffRequestUndecided
        expr: sum(handoff_overdue_runs) > 0
        labels: { severity: critical }
        annotations:
          summary: A request has had no outcome for a minute. The auditor's log names it, and so does handoff audit.
      - alert: HandoffRefusalsHigh
        expr: >-
          sum(rate(handoff_refusals_total[15m]))
          > 0.1 * (sum(rate(handoff_seals_total[15m])) or vector(0))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: There is more than one refusal for every ten seals.
      - alert: HandoffInboxGrowing
        expr: sum(handoff_inbox_depth) > 1000 and sum(delta(handoff_inbox_depth[15m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Envelopes are offered faster than receivers take them.
      - alert: HandoffWorkExpired
        expr: sum by (limit) (increase(handoff_expiries_total{final="true"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Work used up its attempts, by its limit {{ $labels.limit }}. Its sender has been told."
      - alert: HandoffWorkOverdue
        expr: sum(handoff_overdue_work) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Work is past its limits and has not expired. The log is slow to take the projector's records, or was down.
      - alert: HandoffWorkForgotten
        expr: max(handoff_oldest_open_work_seconds) > 86400
        labels: { severity: warning }
        annotations:
          summary: A delegate has been open for a day. Give such work limits, or end it with handoff cancel.
      - alert: HandoffViolation
        expr: sum by (code) (increase(handoff_violations_total{code!="history-rewritten"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "The auditor reported {{ $labels.code }}. Run handoff audit."
      - alert: HandoffHistoryRewritten
        expr: increase(handoff_violations_total{code="history-rewritten"}[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: The log contradicts a signed checkpoint. Run handoff verify.
      - alert: HandoffUnarchivedRecordsAtRisk
        expr: max(handoff_unarchived_retention_ratio) > 0.5
        labels: { severity: critical }
        annotations:
          summary: Records that are not archived have used half of the topic's retention. Raise retention.ms, and see to the auditor and the archiver.
      - alert: HandoffWebhookFailing
        expr: min_over_time(handoff_webhook_backlog[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Alerts for {{ $labels.host }} have been waiting for 15 minutes. The indexer's log says why."
      - alert: HandoffArchiverFailing
        expr: handoff_archiver_failing_partitions > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The archiver at {{ $labels.instance }} keeps failing, so nothing is archived or erased. Its log says why."
