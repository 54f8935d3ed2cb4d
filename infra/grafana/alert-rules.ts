import { QueryBuilder, RuleBuilder, type RuleGroup, RuleGroupBuilder } from "@grafana/grafana-foundation-sdk/alerting";
import { TypeThresholdBuilder } from "@grafana/grafana-foundation-sdk/expr";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { ALERTS, type Alert, annotationsOf } from "../prometheus/alerts.ts";

export const DATA_SOURCE_UID = "runcast-prometheus";
export const FOLDER = { uid: "runcast", title: "Runcast" };

const GROUP = "runcast";
const EVALUATION_SECONDS = 60;
const EXPRESSIONS = "__expr__";

function ruleFor(alert: Alert): RuleBuilder {
  const query = new QueryBuilder("A")
    .datasourceUid(DATA_SOURCE_UID)
    .relativeTimeRange({ from: 600, to: 0 })
    .model(new DataqueryBuilder().refId("A").expr(alert.query).instant());
  const threshold = new QueryBuilder("B")
    .datasourceUid(EXPRESSIONS)
    .relativeTimeRange({ from: 0, to: 0 })
    .model(
      new TypeThresholdBuilder()
        .refId("B")
        .expression("A")
        .conditions([{ evaluator: { type: "gt", params: [alert.above] } }]),
    );
  return (
    new RuleBuilder(alert.name)
      .uid(alert.name)
      .orgID(1)
      .folderUID(FOLDER.uid)
      .ruleGroup(GROUP)
      .queries([query, threshold])
      .condition("B")
      .forDuration(alert.forDuration)
      .labels({ severity: alert.severity })
      .annotations(annotationsOf(alert))
      // As in Prometheus, an empty result is a quiet one.
      .noDataState("OK")
      // When Prometheus itself is down, one rule says so, rather than all of them.
      .execErrState(alert.name === "RuncastServiceDown" ? "Error" : "KeepLast")
  );
}

/** In the form that Grafana's provisioning API takes. */
export function alertRuleGroup(): RuleGroup {
  return new RuleGroupBuilder(GROUP)
    .folderUid(FOLDER.uid)
    .interval(EVALUATION_SECONDS)
    .rules(ALERTS.map(ruleFor))
    .build();
}
