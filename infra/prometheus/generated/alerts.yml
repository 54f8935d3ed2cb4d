# Written by `npm run monitoring`.
groups:
  - name: runcast
    rules:
      - alert: RuncastDrift
        expr: (sum(last_over_time(runcast_drifting_task_types[3m]))) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The rolling RAE of some task types has drifted, and retraining has not yet brought it back.
          runbook: docs/runbook.md#runcastdrift
      - alert: RuncastConsumerLag
        expr: (max(last_over_time(runcast_consumer_lag[3m])) + max(last_over_time(runcast_fold_lag[3m]))) > 1000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: More than 1,000 events are waiting to be learned.
          runbook: docs/runbook.md#runcastconsumerlag
      - alert: RuncastFeedSilent
        expr: ((time() - (max(last_over_time(runcast_last_event_timestamp_seconds[3m])) > 0)) / clamp_min(1.5 * (max_over_time((max(runcast_last_event_timestamp_seconds > 0) - max(runcast_last_event_timestamp_seconds offset 15m > 0))[8d:15m]) or vector(0)), 3600)) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No event has come for over an hour, and for much longer than is usual.
          runbook: docs/runbook.md#runcastfeedsilent
      - alert: RuncastEventsRejected
        expr: (sum(increase(runcast_events_total{outcome="rejected"}[30m]))) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Events are being rejected.
          runbook: docs/runbook.md#runcasteventsrejected
      - alert: RuncastEventsSetAside
        expr: (max(last_over_time(runcast_set_aside_events[3m])) - min(min_over_time(runcast_set_aside_events[1h]))) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Some events could not be learned, and were set aside.
          runbook: docs/runbook.md#runcasteventssetaside
      - alert: RuncastTrainingFailed
        expr: (sum(increase(runcast_trainings_total{outcome="failed"}[1h]))) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A training failed. The model before it still serves.
          runbook: docs/runbook.md#runcasttrainingfailed
      - alert: RuncastOverruns
        expr: (sum(last_over_time(runcast_overdue_tasks[3m])) > 0.2 * sum(last_over_time(runcast_running_tasks[3m]))) > 2
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Three or more tasks, and over a fifth of those running, are past their 95% quantile.
          runbook: docs/runbook.md#runcastoverruns
      - alert: RuncastDeadlineAtRisk
        expr: (sum(last_over_time(runcast_runs_likely_late[3m]))) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A workflow run will probably miss its deadline, or has missed it and is still under way.
          runbook: docs/runbook.md#runcastdeadlineatrisk
      - alert: RuncastServiceDown
        expr: (count by (job, instance) (up{job=~"runcast.*"} == 0) or count(absent(up{job=~"runcast.*"}))) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A Runcast service does not answer, or none is being scraped.
          runbook: docs/runbook.md#runcastservicedown
      - alert: RuncastNotLearning
        expr: (absent(runcast_fold_lag) and on () (min(up{job=~"runcast.*"}) == 1)) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The services are up, but no collector can work with Redis.
          runbook: docs/runbook.md#runcastnotlearning
      - alert: RuncastEventsLost
        expr: (max(last_over_time(runcast_data_gaps[3m])) - min(min_over_time(runcast_data_gaps[1d]))) > 0
        for: 0s
        labels:
          severity: critical
        annotations:
          summary: Redis lost events that their source no longer has.
          runbook: docs/runbook.md#runcasteventslost
