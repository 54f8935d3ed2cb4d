const MAX_REASONS = 20;
const MAX_PLACES = 5;

export interface Place {
  path: string;
  line: number;
}

/** What an import read, and what it left out and why. Its size is bounded whatever the input. */
export class ImportSummary {
  rows = 0;
  events = 0;
  repeats = 0;
  readonly #filesByFormat = new Map<string, number>();
  readonly #skips = new Map<string, { rows: number; places: Place[]; example?: string }>();
  readonly #notes = new Set<string>();
  #furtherNotes = 0;

  countFile(format: string): void {
    this.#filesByFormat.set(format, (this.#filesByFormat.get(format) ?? 0) + 1);
  }

  skip(reason: string, place: Place, example?: string): void {
    const key = this.#skips.has(reason) || this.#skips.size < MAX_REASONS ? reason : "other reasons";
    const skip = this.#skips.get(key) ?? {
      rows: 0,
      places: [],
      example: key === reason ? example : undefined,
    };
    this.#skips.set(key, skip);
    skip.rows += 1;
    if (skip.places.length < MAX_PLACES) skip.places.push(place);
  }

  note(text: string): void {
    if (this.#notes.size < MAX_REASONS) this.#notes.add(text);
    else if (!this.#notes.has(text)) this.#furtherNotes += 1;
  }

  get skipped(): number {
    return [...this.#skips.values()].reduce((total, { rows }) => total + rows, 0);
  }

  toString(): string {
    const files = [...this.#filesByFormat].map(([format, count]) => counted(count, `${format} file`));
    const skips = [...this.#skips].map(([reason, { rows, places, example }]) => {
      const more = rows > places.length ? ", ..." : "";
      return `  skipped ${counted(rows, "row")}: ${reason}${suchAs(example)} (${describePlaces(places)}${more})`;
    });
    return [
      `Read ${counted(this.rows, "row")}${files.length > 0 ? ` from ${files.join(", ")}` : ""}: ` +
        `${counted(this.events, "event")}, ${counted(this.repeats, "repeat")}, ${this.skipped} skipped`,
      ...skips,
      ...[...this.#notes].map((note) => `  ${note}`),
      ...(this.#furtherNotes > 0 ? [`  and ${counted(this.#furtherNotes, "further note")}`] : []),
    ].join("\n");
  }
}

export function suchAs(example?: string): string {
  return example === undefined ? "" : `, such as ${JSON.stringify(example.slice(0, 40))}`;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function describePlaces(places: Place[]): string {
  return places
    .map(({ path, line }, index) => (path === places[index - 1]?.path ? `${line}` : `${path} line ${line}`))
    .join(", ");
}
