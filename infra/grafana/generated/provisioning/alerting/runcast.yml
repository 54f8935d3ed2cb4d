# Written by `npm run monitoring`.
apiVersion: 1
groups:
  - orgId: 1
    name: runcast
    folder: Runcast
    interval: 60s
    rules:
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: sum(last_over_time(runcast_drifting_task_types[3m]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 10m
        noDataState: OK
        title: RuncastDrift
        uid: RuncastDrift
        labels:
          severity: warning
        annotations:
          summary: The rolling RAE of some task types has drifted, and retraining has not yet brought it back.
          runbook: docs/runbook.md#runcastdrift
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: max(last_over_time(runcast_consumer_lag[3m])) + max(last_over_time(runcast_fold_lag[3m]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 1000
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 10m
        noDataState: OK
        title: RuncastConsumerLag
        uid: RuncastConsumerLag
        labels:
          severity: warning
        annotations:
          summary: More than 1,000 events are waiting to be learned.
          runbook: docs/runbook.md#runcastconsumerlag
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: (time() - (max(last_over_time(runcast_last_event_timestamp_seconds[3m])) > 0)) / clamp_min(1.5 * (max_over_time((max(runcast_last_event_timestamp_seconds > 0) - max(runcast_last_event_timestamp_seconds offset 15m > 0))[8d:15m]) or vector(0)), 3600)
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 1
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 5m
        noDataState: OK
        title: RuncastFeedSilent
        uid: RuncastFeedSilent
        labels:
          severity: warning
        annotations:
          summary: No event has come for over an hour, and for much longer than is usual.
          runbook: docs/runbook.md#runcastfeedsilent
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: sum(increase(runcast_events_total{outcome="rejected"}[30m]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 5m
        noDataState: OK
        title: RuncastEventsRejected
        uid: RuncastEventsRejected
        labels:
          severity: warning
        annotations:
          summary: Events are being rejected.
          runbook: docs/runbook.md#runcasteventsrejected
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: max(last_over_time(runcast_set_aside_events[3m])) - min(min_over_time(runcast_set_aside_events[1h]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 5m
        noDataState: OK
        title: RuncastEventsSetAside
        uid: RuncastEventsSetAside
        labels:
          severity: warning
        annotations:
          summary: Some events could not be learned, and were set aside.
          runbook: docs/runbook.md#runcasteventssetaside
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: sum(increase(runcast_trainings_total{outcome="failed"}[1h]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 5m
        noDataState: OK
        title: RuncastTrainingFailed
        uid: RuncastTrainingFailed
        labels:
          severity: warning
        annotations:
          summary: A training failed. The model before it still serves.
          runbook: docs/runbook.md#runcasttrainingfailed
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: sum(last_over_time(runcast_overdue_tasks[3m])) > 0.2 * sum(last_over_time(runcast_running_tasks[3m]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 2
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 15m
        noDataState: OK
        title: RuncastOverruns
        uid: RuncastOverruns
        labels:
          severity: warning
        annotations:
          summary: Three or more tasks, and over a fifth of those running, are past their 95% quantile.
          runbook: docs/runbook.md#runcastoverruns
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: sum(last_over_time(runcast_runs_likely_late[3m]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 5m
        noDataState: OK
        title: RuncastDeadlineAtRisk
        uid: RuncastDeadlineAtRisk
        labels:
          severity: warning
        annotations:
          summary: A workflow run will probably miss its deadline, or has missed it and is still under way.
          runbook: docs/runbook.md#runcastdeadlineatrisk
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: count by (job, instance) (up{job=~"runcast.*"} == 0) or count(absent(up{job=~"runcast.*"}))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: Error
        for: 2m
        noDataState: OK
        title: RuncastServiceDown
        uid: RuncastServiceDown
        labels:
          severity: critical
        annotations:
          summary: A Runcast service does not answer, or none is being scraped.
          runbook: docs/runbook.md#runcastservicedown
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: absent(runcast_fold_lag) and on () (min(up{job=~"runcast.*"}) == 1)
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 5m
        noDataState: OK
        title: RuncastNotLearning
        uid: RuncastNotLearning
        labels:
          severity: critical
        annotations:
          summary: The services are up, but no collector can work with Redis.
          runbook: docs/runbook.md#runcastnotlearning
      - condition: B
        data:
          - refId: A
            datasourceUid: runcast-prometheus
            relativeTimeRange:
              from: 600
              to: 0
            model:
              expr: max(last_over_time(runcast_data_gaps[3m])) - min(min_over_time(runcast_data_gaps[1d]))
              refId: A
              instant: true
              range: false
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange:
              from: 0
              to: 0
            model:
              conditions:
                - evaluator:
                    type: gt
                    params:
                      - 0
              expression: A
              type: threshold
              refId: B
        execErrState: KeepLast
        for: 0s
        noDataState: OK
        title: RuncastEventsLost
        uid: RuncastEventsLost
        labels:
          severity: critical
        annotations:
          summary: Redis lost events that their source no longer has.
          runbook: docs/runbook.md#runcasteventslost
