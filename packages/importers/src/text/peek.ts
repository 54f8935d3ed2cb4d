/** Reads ahead until `isEnough`. `all` still yields every item, the ones already seen included. */
export async function peek<T>(
  items: AsyncIterable<T>,
  isEnough: (seen: T[]) => boolean,
): Promise<{ seen: T[]; all: AsyncIterable<T> }> {
  const iterator = items[Symbol.asyncIterator]();
  const seen: T[] = [];
  while (!isEnough(seen)) {
    const next = await iterator.next();
    if (next.done) break;
    seen.push(next.value);
  }
  let replayed = 0;
  const resumed: AsyncIterator<T> = {
    next: () => (replayed < seen.length ? Promise.resolve({ value: seen[replayed++] as T }) : iterator.next()),
    return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
  };
  return { seen, all: { [Symbol.asyncIterator]: () => resumed } };
}
