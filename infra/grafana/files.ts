import { stringify } from "yaml";
import { prometheusRules } from "../prometheus/alerts.ts";
import { alertRuleGroup, DATA_SOURCE_UID, FOLDER } from "./alert-rules.ts";
import { runcastDashboard } from "./dashboard.ts";

const GRAFANA = "infra/grafana/generated";

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
// By way of JSON, which drops the marker functions that the SDK leaves in its queries.
const yaml = (value: object) =>
  `# Written by \`npm run monitoring\`.\n${stringify(JSON.parse(json(value)), { lineWidth: 0 })}`;

/** The text of each generated file, by its path. */
export function monitoringFiles(): [path: string, text: string][] {
  const group = alertRuleGroup();
  // A provisioning file names the organisation and the folder once, on the group.
  const rules = group.rules?.map(({ orgID: _org, folderUID: _folder, ruleGroup: _group, ...rule }) => rule);
  const groups = [{ orgId: 1, name: group.title, folder: FOLDER.title, interval: `${group.interval}s`, rules }];
  const datasources = [
    {
      name: "Prometheus",
      uid: DATA_SOURCE_UID,
      type: "prometheus",
      access: "proxy",
      url: "http://prometheus:9090",
      isDefault: true,
    },
  ];
  const providers = [
    { name: "runcast", folder: FOLDER.title, type: "file", options: { path: "/etc/grafana/dashboards" } },
  ];
  return [
    ["infra/prometheus/generated/alerts.yml", yaml(prometheusRules())],
    [`${GRAFANA}/dashboards/runcast.json`, json(runcastDashboard())],
    [`${GRAFANA}/alert-rule-group.json`, json(group)],
    [`${GRAFANA}/provisioning/alerting/runcast.yml`, yaml({ apiVersion: 1, groups })],
    [`${GRAFANA}/provisioning/datasources/runcast.yml`, yaml({ apiVersion: 1, datasources })],
    [`${GRAFANA}/provisioning/dashboards/runcast.yml`, yaml({ apiVersion: 1, providers })],
  ];
}
