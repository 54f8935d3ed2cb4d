/** How long each quick call took, in milliseconds, as they were made one after another until the long one had ended. */
export async function waitsDuring(long: Promise<unknown>, quick: () => Promise<unknown>): Promise<number[]> {
  const state = { isUnderWay: true };
  const ended = long.finally(() => (state.isUnderWay = false));
  const waitsMs: number[] = [];
  const keepAsking = async () => {
    while (state.isUnderWay) {
      const askedAtMs = performance.now();
      await quick();
      waitsMs.push(performance.now() - askedAtMs);
    }
  };
  await Promise.all([ended, keepAsking()]);
  return waitsMs;
}
