export { parseWfFormat, type WorkflowInstance, type WorkflowTask } from "./formats/wfformat-document.ts";
export { HistoryImport, type ImportedEvent } from "./history.ts";
export * from "./naming.ts";
export type { ImportOptions, Pair } from "./options.ts";
export { ImportSummary } from "./summary.ts";
export { readTable } from "./tables/read-table.ts";
export type { Column, Table, TableRow } from "./tables/table.ts";
export { type JsonRecord, readJsonLines } from "./text/json.ts";
