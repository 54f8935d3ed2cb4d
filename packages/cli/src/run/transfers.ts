import type { Usage } from "@runcast/contract";
import { positiveNumber, type RunOptions } from "./options.ts";
import { bytesAt, sumIfKnown } from "./sizes.ts";

/** Sizes are taken before and after the run: an output does not exist before, and an input may be gone after. */
export function meterTransfers({ transfer = [], transferSeconds }: RunOptions): () => Usage {
  const seconds = positiveNumber("--transfer-seconds", transferSeconds);
  if (transfer.length === 0) {
    if (seconds !== undefined) throw new Error("--transfer-seconds needs the files, given with --transfer");
    return () => ({});
  }
  const sizesBefore = transfer.map(bytesAt);
  return () => {
    const sizes = transfer.map((path, index) => bytesAt(path) ?? sizesBefore[index]);
    const transferBytes = sumIfKnown(sizes);
    if (transferBytes !== undefined) {
      return { transferBytes, bandwidthBytesPerSecond: seconds && transferBytes / seconds };
    }
    console.error(`runcast: cannot tell the size of ${transfer[sizes.indexOf(undefined)]}, so transfers are left out`);
    return {};
  };
}
