import type { Candidate } from "./candidate.ts";

/** The trend alone. Every model fits one anyway, since only a trend can extrapolate. */
export const trend: Candidate = {
  fit: ({ trendFit }) => ({ fitted: {}, heldOut: trendFit.leftOut }),
  ask: (_, { trendValue }) => trendValue,
};
