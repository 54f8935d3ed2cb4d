// A page gets its data after it opens, so the browser's own restoring of the scroll position comes too early.

const positions = new Map<number, number>();
let restoring = new AbortController();

/** Names the current entry of the browser's history. */
function currentEntry(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state as number;
}

/** A new page opens at its top, and one that is gone back to opens where it was left. */
export function keepScrollPositions(): void {
  history.scrollRestoration = "manual";
  let entry = currentEntry();
  addEventListener("hashchange", () => {
    const left = entry;
    entry = currentEntry();
    if (entry === left) return;
    positions.set(left, scrollY);
    holdAt(positions.get(entry) ?? 0);
  });
}

/** Scrolls there again whenever the page grows, until the user does anything. */
function holdAt(top: number): void {
  restoring.abort();
  restoring = new AbortController();
  scrollTo(0, top);
  if (top === 0) return;
  const { signal } = restoring;
  const growth = new ResizeObserver(() => scrollTo(0, top));
  growth.observe(document.body);
  signal.addEventListener("abort", () => growth.disconnect());
  for (const input of ["wheel", "pointerdown", "keydown"]) addEventListener(input, () => restoring.abort(), { signal });
}
