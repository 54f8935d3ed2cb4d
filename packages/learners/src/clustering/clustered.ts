import { pack, Unpacker } from "../binary.ts";
import type { Learner, Regressor } from "../learner.ts";
import { Encoding } from "../numeric/encoding.ts";
import { permutation, seededRandom } from "../random.ts";
import { checkCount, checkedWeights, checkRange, pick, pickRows, weightedRows } from "../training-data.ts";
import type { Clusters } from "./clusters.ts";
import { fitDbscan, readDbscan } from "./dbscan.ts";
import { fitEm, readEm } from "./em.ts";

export type ClusteringMethod = "em" | "dbscan";

export interface ClusteringSettings {
  /** Only this many leading columns choose the cluster; all by default. The learner still sees every column. */
  clusterColumns?: number;
  /** A cluster with fewer rows gets no model of its own; 10 by default. */
  minClusterRows?: number;
  /** EM: 10 by default. */
  maxClusters?: number;
  /** DBSCAN's epsilon, on features scaled to 0..1; 0.9 by default. */
  radius?: number;
  /** DBSCAN's minPoints; 6 by default. */
  minNeighbours?: number;
}

/** Clusters are found on a sample of this size, since DBSCAN compares every pair. All rows are then assigned. */
const MAX_CLUSTERED_ROWS = 2000;

interface Parts {
  encoding: Encoding;
  clusters: Clusters;
  /** Per cluster. Rows in a cluster without one, or in no cluster, go to `overall`. */
  models: (Regressor | undefined)[];
  overall: Regressor;
}

/** Pham et al.'s clustering step: one model per cluster of similar rows. */
export function clustered(learner: Learner, method: ClusteringMethod, settings: ClusteringSettings = {}): Learner {
  const { clusterColumns, minClusterRows = 10, maxClusters = 10, radius = 0.9, minNeighbours = 6 } = settings;
  checkCount("clusterColumns", clusterColumns ?? 0, 0);
  checkCount("minClusterRows", minClusterRows);
  checkCount("maxClusters", maxClusters);
  checkCount("minNeighbours", minNeighbours);
  checkRange("radius", radius, 0, 1e6);
  const format = { name: `${learner.name}+${method}`, version: 1 };

  const regressor = ({ encoding, clusters, models, overall }: Parts, outOfBag?: Float64Array): Regressor => ({
    outOfBag,
    predict: (row) => (models[clusters.clusterOf(encoding.row(row))] ?? overall).predict(row),
    save() {
      const saved = [overall, ...models].map((model) => model?.save() ?? []);
      return pack(format, [...encoding.lists(), ...clusters.lists(), ...saved]);
    },
  });

  return {
    name: format.name,
    fit(table, targets, options) {
      const weights = checkedWeights(table, targets, options.weights);
      const random = seededRandom(options.seed);
      const rows = weightedRows(weights);
      const leading = pickRows({ ...table, columns: table.columns.slice(0, clusterColumns) }, rows);
      const encoding = Encoding.fit(leading, pick(targets, rows), pick(weights, rows), "one-hot");
      const points = encoding.rows(leading);
      const sample = permutation(points.length, random)
        .slice(0, MAX_CLUSTERED_ROWS)
        .map((index) => points[index]!);
      const clusters =
        method === "em"
          ? fitEm(sample, Math.min(maxClusters, Math.ceil(rows.length / minClusterRows)), random)
          : fitDbscan(sample, radius, minNeighbours);

      const members = Array.from({ length: clusters.count }, (): number[] => []);
      for (const [index, point] of points.entries()) members[clusters.clusterOf(point)]?.push(rows[index]!);
      const overall = learner.fit(table, targets, options);
      const outOfBag = overall.outOfBag?.slice();
      const models = members.map((own) => {
        if (own.length < minClusterRows || own.length === rows.length) return undefined;
        const model = learner.fit(pickRows(table, own), pick(targets, own), {
          ...options,
          weights: pick(weights, own),
        });
        if (outOfBag) for (const [index, value] of model.outOfBag?.entries() ?? []) outOfBag[own[index]!] = value;
        return model;
      });
      return regressor({ encoding, clusters, models, overall }, outOfBag);
    },
    load(bytes) {
      const saved = new Unpacker(format, bytes);
      const encoding = Encoding.read(saved);
      const clusters = (method === "em" ? readEm : readDbscan)(saved, encoding.width);
      const overall = learner.load(saved.bytes());
      const models = Array.from({ length: clusters.count }, () => {
        const model = saved.bytes();
        return model.length > 0 ? learner.load(model) : undefined;
      });
      return regressor({ encoding, clusters, models, overall });
    },
  };
}
