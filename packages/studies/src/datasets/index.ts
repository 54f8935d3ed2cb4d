export { type DatasetOptions, datasetFeatures } from "./extract.ts";
export { DatasetSampler, type SamplingOptions } from "./sampler.ts";
