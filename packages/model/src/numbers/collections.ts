/** The values in order of frequency, each with its count. Ties keep the order of first appearance. */
export function byFrequency<T>(values: Iterable<T>): [value: T, count: number][] {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Adds an item to a list that keeps only its latest `count`. */
export function pushLatest<T>(list: T[], item: T, count: number): void {
  if (list.push(item) > count) list.splice(0, list.length - count);
}

/** Sets a key as the newest of a map that keeps only its latest `count`. */
export function setLatest<K, V>(map: Map<K, V>, key: K, value: V, count: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > count) map.delete(map.keys().next().value!);
}

/** Remembers the result for the latest argument. An event passes through several hands in a row, and is never changed. */
export function rememberLast<Item, Result>(work: (item: Item) => Result): (item: Item) => Result {
  let last: { item: Item; result: Result } | undefined;
  return (item) => (last && last.item === item ? last : (last = { item, result: work(item) })).result;
}
