import type { ComponentChildren } from "preact";

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => ComponentChildren;
  /** `number` aligns right; with a `wide` column, a narrow screen shows each row as a block. */
  look?: "number" | "wide" | "number wide";
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  /** Keeps the focus with its row when a refresh changes the order. */
  keyOf?: (row: Row) => string;
}

export function Table<Row>({ columns, rows, keyOf }: TableProps<Row>) {
  const isWide = columns.some(({ look }) => look?.includes("wide"));
  return (
    <div class="scrolls">
      <table class={isWide ? "stacks" : undefined}>
        <thead>
          <tr>
            {columns.map(({ heading, look }) => (
              <th key={heading} scope="col" class={look}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map(({ heading, look, cell }) => (
                <td key={heading} class={look} data-heading={heading}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
