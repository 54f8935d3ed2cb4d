/**
 * From each node's children, gives the function that finds a node's nearest ancestors among those that count. The others
 * are passed through.
 */
export function nearestAncestors(
  childrenById: [id: string, children: string[]][],
  counts: (id: string) => boolean,
): (id: string) => string[] {
  const parentsById = new Map<string, string[]>(childrenById.map(([id]) => [id, []]));
  for (const [id, children] of childrenById) for (const child of children) parentsById.get(child)?.push(id);

  return (id) => {
    const reached = new Set(parentsById.get(id));
    for (const other of reached) {
      if (!counts(other)) for (const parent of parentsById.get(other) ?? []) reached.add(parent);
    }
    return [...reached].filter(counts);
  };
}
