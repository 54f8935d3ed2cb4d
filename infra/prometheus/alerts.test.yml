# promtool test rules infra/prometheus/alerts.test.yml
# Each case lists every alert that fires, so it also shows that the others stay quiet.
rule_files: [generated/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy system pages nobody, though a steady task's RAE is over 1 and some of many tasks are overdue
    interval: 1m
    input_series:
      - &up { series: 'up{job="runcast", instance="collector:7861"}', values: 1x180 }
      - &folding { series: runcast_fold_lag, values: 0x180 }
      - { series: 'runcast_rolling_rae{workflow="w", task="sleep"}', values: 1.3x180 }
      - { series: runcast_drifting_task_types, values: 0x180 }
      - { series: runcast_consumer_lag, values: 40x180 }
      - { series: runcast_last_event_timestamp_seconds, values: 1+60x180 }
      - { series: 'runcast_events_total{outcome="rejected"}', values: 7x180 }
      - { series: 'runcast_trainings_total{outcome="failed"}', values: 0x180 }
      - { series: 'runcast_trainings_total{outcome="kept"}', values: 0+1x180 }
      - { series: runcast_running_tasks, values: 1000x180 }
      - { series: runcast_overdue_tasks, values: 50x180 }
      - { series: runcast_data_gaps, values: 1x180 }
      - { series: runcast_runs_likely_late, values: 0x180 }
    promql_expr_test:
      - { expr: "count_over_time(ALERTS[3h])", eval_time: 3h, exp_samples: [] }

  - name: fifty task types drifting together page once, with no series of their own, and across a failed scrape
    interval: 1m
    input_series:
      - *up
      - *folding
      - { series: runcast_drifting_task_types, values: 0x9 1x3 0x15 50x19 stale 50x19 0x20 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 14m, exp_samples: [] }
      - { expr: *firing, eval_time: 39m, exp_samples: [] }
      - { expr: *firing, eval_time: 41m, exp_samples: &drift [{ labels: '{alertname="RuncastDrift"}', value: 1 }] }
      - { expr: *firing, eval_time: 50m, exp_samples: *drift }
      - { expr: *firing, eval_time: 52m, exp_samples: *drift }
      - { expr: *firing, eval_time: 75m, exp_samples: [] }

  - name: a burst of lag passes, and lasting lag pages
    interval: 1m
    input_series:
      - *up
      - *folding
      - { series: runcast_consumer_lag, values: 0x4 90000x4 0x9 5000x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 9m, exp_samples: [] }
      - { expr: *firing, eval_time: 31m, exp_samples: [{ labels: '{alertname="RuncastConsumerLag"}', value: 1 }] }

  - name: a busy feed pages after an hour of silence
    interval: 1m
    input_series:
      - *up
      - *folding
      - { series: runcast_last_event_timestamp_seconds, values: 1+60x30 1801x100 }
    promql_expr_test:
      - { expr: *firing, eval_time: 85m, exp_samples: [] }
      - {
          expr: *firing,
          eval_time: 100m,
          exp_samples: &silent [{ labels: '{alertname="RuncastFeedSilent"}', value: 1 }],
        }

  - name: a feed that is known to pause for two hours pages only after three
    interval: 1m
    input_series:
      - { series: 'up{job="runcast"}', values: 1x320 }
      - { series: runcast_fold_lag, values: 0x320 }
      - { series: runcast_last_event_timestamp_seconds, values: 1x119 7201x200 }
    promql_expr_test:
      - { expr: *firing, eval_time: 290m, exp_samples: [] }
      - { expr: *firing, eval_time: 310m, exp_samples: *silent }

  - name: a system that has had no event yet is not silent
    interval: 1m
    input_series: [*up, *folding, { series: runcast_last_event_timestamp_seconds, values: 0x120 }]
    promql_expr_test:
      - { expr: *firing, eval_time: 2h, exp_samples: [] }

  - name: rejected events page, and a restart of the counter does not
    interval: 1m
    input_series:
      - *up
      - *folding
      - { series: 'runcast_events_total{outcome="rejected"}', values: 9x9 0x19 3x50 }
    promql_expr_test:
      - { expr: *firing, eval_time: 29m, exp_samples: [] }
      - { expr: *firing, eval_time: 36m, exp_samples: [{ labels: '{alertname="RuncastEventsRejected"}', value: 1 }] }
      - { expr: *firing, eval_time: 70m, exp_samples: [] }

  - name: an event that is set aside pages for an hour
    interval: 1m
    input_series: [*up, *folding, { series: runcast_set_aside_events, values: 2x19 3x80 }]
    promql_expr_test:
      - { expr: *firing, eval_time: 19m, exp_samples: [] }
      - { expr: *firing, eval_time: 26m, exp_samples: [{ labels: '{alertname="RuncastEventsSetAside"}', value: 1 }] }
      - { expr: *firing, eval_time: 90m, exp_samples: [] }

  - name: a failed training pages
    interval: 1m
    input_series: [*up, *folding, { series: 'runcast_trainings_total{outcome="failed"}', values: 0x19 1x20 }]
    promql_expr_test:
      - { expr: *firing, eval_time: 19m, exp_samples: [] }
      - { expr: *firing, eval_time: 26m, exp_samples: [{ labels: '{alertname="RuncastTrainingFailed"}', value: 1 }] }

  - name: one slow task of two does not page, and eight of twenty do
    interval: 1m
    input_series:
      - *up
      - *folding
      - { series: runcast_running_tasks, values: 2x29 20x30 }
      - { series: runcast_overdue_tasks, values: 1x29 8x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 29m, exp_samples: [] }
      - { expr: *firing, eval_time: 46m, exp_samples: [{ labels: '{alertname="RuncastOverruns"}', value: 1 }] }

  - name: overdue tasks are judged over all collectors together
    interval: 1m
    input_series:
      - *up
      - *folding
      - { series: 'runcast_running_tasks{instance="a"}', values: 5x60 }
      - { series: 'runcast_running_tasks{instance="b"}', values: 5x60 }
      - { series: 'runcast_overdue_tasks{instance="a"}', values: 2x60 }
      - { series: 'runcast_overdue_tasks{instance="b"}', values: 0x29 2x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 29m, exp_samples: [] }
      - { expr: *firing, eval_time: 46m, exp_samples: [{ labels: '{alertname="RuncastOverruns"}', value: 1 }] }

  - name: a moment's doubt about a deadline passes, and a run that stays late pages until it ends
    interval: 1m
    input_series:
      - *up
      - *folding
      - { series: 'runcast_runs_likely_late{instance="a"}', values: 0x70 }
      - { series: 'runcast_runs_likely_late{instance="b"}', values: 0x9 1x2 0x16 2x19 0x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 13m, exp_samples: [] }
      - { expr: *firing, eval_time: 34m, exp_samples: [] }
      - { expr: *firing, eval_time: 36m, exp_samples: [{ labels: '{alertname="RuncastDeadlineAtRisk"}', value: 1 }] }
      - { expr: *firing, eval_time: 52m, exp_samples: [] }

  - name: a restart passes, and a collector that stays down pages once
    interval: 1m
    input_series:
      - { series: 'up{job="runcast", instance="collector:7861"}', values: 1x4 0 1x3 0x20 }
      - { series: 'up{job="runcast", instance="trainer:7862"}', values: 1x30 }
      - { series: 'up{job="node"}', values: 0x30 }
      - { series: runcast_fold_lag, values: 0x9 stale }
    promql_expr_test:
      - { expr: *firing, eval_time: 6m, exp_samples: [] }
      - { expr: *firing, eval_time: 25m, exp_samples: &down [{ labels: '{alertname="RuncastServiceDown"}', value: 1 }] }

  - name: scraping nothing pages
    interval: 1m
    input_series: [{ series: 'up{job="node"}', values: 1x10 }]
    promql_expr_test:
      - { expr: *firing, eval_time: 5m, exp_samples: *down }

  - name: services that are up without Redis page
    interval: 1m
    input_series: [*up, { series: runcast_fold_lag, values: 0x9 stale }]
    promql_expr_test:
      - { expr: *firing, eval_time: 12m, exp_samples: [] }
      - { expr: *firing, eval_time: 16m, exp_samples: [{ labels: '{alertname="RuncastNotLearning"}', value: 1 }] }

  - name: lost events page
    interval: 1m
    input_series: [*up, *folding, { series: runcast_data_gaps, values: 0x9 stale _x20 1x10 }]
    promql_expr_test:
      - { expr: *firing, eval_time: 9m, exp_samples: [] }
      - { expr: *firing, eval_time: 35m, exp_samples: [{ labels: '{alertname="RuncastEventsLost"}', value: 1 }] }
