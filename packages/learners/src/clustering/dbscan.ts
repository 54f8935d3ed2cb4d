import type { Unpacker } from "../binary.ts";
import { squaredDistance } from "../numeric/encoding.ts";
import { joinRows, readRows } from "../numeric/numeric-learner.ts";
import { bestOf, type Clusters, NO_CLUSTER } from "./clusters.ts";

/** Ester et al.'s DBSCAN. A row belongs to the cluster of the nearest core row within `radius`, or to none. */
export function fitDbscan(rows: Float64Array[], radius: number, minNeighbours: number): Clusters {
  const areNear = (a: Float64Array, b: Float64Array) => squaredDistance(a, b) <= radius * radius;
  const cores = rows.filter((row) => {
    let neighbours = 0;
    return rows.some((other) => areNear(row, other) && ++neighbours >= minNeighbours);
  });
  const coreClusters = new Int32Array(cores.length);
  const unreached = new Set(cores.keys());
  let count = 0;
  for (const seed of unreached) {
    unreached.delete(seed);
    const members = [seed];
    for (const member of members) {
      coreClusters[member] = count;
      for (const other of unreached) {
        if (!areNear(cores[member]!, cores[other]!)) continue;
        unreached.delete(other);
        members.push(other);
      }
    }
    count++;
  }
  return denseClusters(cores, coreClusters, radius);
}

export function readDbscan(saved: Unpacker, width: number): Clusters {
  const radius = saved.number();
  const coreClusters = saved.integers();
  return denseClusters(readRows(saved, width, coreClusters.length), coreClusters, radius);
}

function denseClusters(cores: Float64Array[], coreClusters: Int32Array, radius: number): Clusters {
  return {
    count: new Set(coreClusters).size,
    clusterOf(features) {
      const closeness = cores.map((core) => -squaredDistance(core, features));
      return coreClusters[bestOf(closeness, -radius * radius)] ?? NO_CLUSTER;
    },
    lists: () => [[radius], coreClusters, joinRows(cores)],
  };
}
