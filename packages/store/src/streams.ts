import type { Connection } from "@runcast/redis";

/** How long blocking reads wait. Well below the socket's timeout, so silence always means a dead connection. */
export const BLOCK_MS = 500;

export interface StreamEntry {
  id: string;
  /** Of its fields, in order. They stay bytes, so that a long reply is decoded piece by piece. */
  values: Buffer[];
}

/** Up to `count` entries of each stream. With `waits`, and a connection of its own, it waits briefly for the first. */
export async function readStreams(
  redis: Connection,
  cursors: { key: string; after: string }[],
  { count, waits }: { count: number; waits: boolean },
): Promise<StreamEntry[][]> {
  const streams = [...cursors.map(({ key }) => key), ...cursors.map(({ after }) => after)];
  const args = ["COUNT", count, ...(waits ? ["BLOCK", BLOCK_MS] : []), "STREAMS", ...streams];
  const reply = (await redis.callBuffer("xread", args)) as [Buffer, [Buffer, Buffer[]][]][] | null;
  const byKey = new Map(reply?.map(([key, entries]) => [key.toString(), entries]));
  return cursors.map(({ key }) =>
    (byKey.get(key) ?? []).map(([id, fields]) => ({
      id: id.toString(),
      values: fields.filter((_field, at) => at % 2 === 1),
    })),
  );
}
