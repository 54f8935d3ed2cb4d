import type { Unpacker } from "../binary.ts";
import { squaredDistance } from "../numeric/encoding.ts";
import { joinRows, readRows } from "../numeric/numeric-learner.ts";
import { drawByWeight, type Random } from "../random.ts";
import { bestOf, type Clusters } from "./clusters.ts";

/** A Gaussian with independent features. */
interface Component {
  /** The log of its share of the rows times its density's peak, up to a constant common to all. */
  logScale: number;
  means: Float64Array;
  variances: Float64Array;
}

const MAX_ITERATIONS = 100;
/** Per row, in log-likelihood. */
const CONVERGED_GAIN = 1e-4;
/** Features span 0..1. Without a floor, any repeated value would earn a cluster of unbounded likelihood. */
const LEAST_VARIANCE = 1e-3;

/** A Gaussian mixture by expectation-maximisation. Clusters are added while the Bayesian information criterion falls. */
export function fitEm(rows: Float64Array[], maxClusters: number, random: Random): Clusters {
  const parametersPerCluster = 2 * rows[0]!.length + 1;
  let best: Component[] = [];
  let bestCriterion = Infinity;
  for (let count = 1; count <= maxClusters; count++) {
    const { components, logLikelihood } = converge(rows, initialMemberships(rows, count, random));
    const criterion = count * parametersPerCluster * Math.log(rows.length) - 2 * logLikelihood;
    if (criterion >= bestCriterion) break;
    best = components;
    bestCriterion = criterion;
  }
  return mixture(best);
}

export function readEm(saved: Unpacker, width: number): Clusters {
  const logScales = saved.finiteFloats();
  const means = readRows(saved, width, logScales.length);
  const variances = readRows(saved, width, logScales.length);
  return mixture(Array.from(logScales, (logScale, i) => ({ logScale, means: means[i]!, variances: variances[i]! })));
}

function mixture(components: Component[]): Clusters {
  return {
    count: components.length,
    clusterOf: (features) => bestOf(components.map((component) => logDensity(component, features))),
    lists: () => [
      components.map(({ logScale }) => logScale),
      joinRows(components.map(({ means }) => means)),
      joinRows(components.map(({ variances }) => variances)),
    ],
  };
}

/** Per cluster, per row: 1 where the cluster's centre is the nearest. Centres are spread out as in k-means++. */
function initialMemberships(rows: Float64Array[], count: number, random: Random): Float64Array[] {
  const nearest = new Int32Array(rows.length);
  const distances = new Float64Array(rows.length).fill(1);
  for (let cluster = 0; cluster < count; cluster++) {
    const centre = rows[drawByWeight(distances, random)]!;
    for (const [row, features] of rows.entries()) {
      const distance = squaredDistance(features, centre);
      if (cluster > 0 && distance >= distances[row]!) continue;
      distances[row] = distance;
      nearest[row] = cluster;
    }
  }
  return Array.from({ length: count }, (_, cluster) => Float64Array.from(nearest, (own) => Number(own === cluster)));
}

function converge(
  rows: Float64Array[],
  memberships: Float64Array[],
): { components: Component[]; logLikelihood: number } {
  let previous = -Infinity;
  for (let iteration = 1; ; iteration++) {
    const components = memberships.map((membership) => estimate(rows, membership));
    const logLikelihood = reassign(rows, components, memberships);
    const hasConverged = logLikelihood - previous < CONVERGED_GAIN * rows.length;
    if (hasConverged || iteration === MAX_ITERATIONS) return { components, logLikelihood };
    previous = logLikelihood;
  }
}

function estimate(rows: Float64Array[], membership: Float64Array): Component {
  // A cluster can be left with no rows.
  const size = membership.reduce((sum, share) => sum + share, Number.EPSILON);
  const means = new Float64Array(rows[0]!.length);
  const meanSquares = new Float64Array(means.length);
  for (const [row, features] of rows.entries()) {
    const share = membership[row]! / size;
    for (let i = 0; i < features.length; i++) {
      means[i]! += share * features[i]!;
      meanSquares[i]! += share * features[i]! * features[i]!;
    }
  }
  const variances = meanSquares.map((meanSquare, i) => Math.max(meanSquare - means[i]! ** 2, LEAST_VARIANCE));
  const logScale = variances.reduce((sum, variance) => sum - Math.log(variance) / 2, Math.log(size / rows.length));
  return { logScale, means, variances };
}

/** Rewrites `memberships`, and returns the log-likelihood. */
function reassign(rows: Float64Array[], components: Component[], memberships: Float64Array[]): number {
  let logLikelihood = 0;
  for (const [row, features] of rows.entries()) {
    const logDensities = components.map((component) => logDensity(component, features));
    const peak = Math.max(...logDensities);
    const densities = logDensities.map((value) => Math.exp(value - peak));
    const total = densities.reduce((sum, density) => sum + density);
    for (const [cluster, density] of densities.entries()) memberships[cluster]![row] = density / total;
    logLikelihood += peak + Math.log(total);
  }
  return logLikelihood;
}

function logDensity({ logScale, means, variances }: Component, features: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < features.length; i++)
    sum += ((features[i]! - means[i]!) * (features[i]! - means[i]!)) / variances[i]!;
  return logScale - sum / 2;
}
