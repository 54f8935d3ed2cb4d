/** Input past these is refused with a message that names the limit. */
export const FILE_LIMITS = {
  /** Spark's lineage events hold whole query plans and reach a few megabytes. */
  lineCharacters: 16 * 2 ** 20,
  /** A JSON document is parsed whole, so it has to fit in memory. */
  documentCharacters: 256 * 2 ** 20,
  jsonDepth: 256,
  columns: 100_000,
  /** Real histories shrink 5 to 100 times; gzip's own ceiling is about 1,030. */
  unpackRatio: 500,
  /** Below this size the ratio is not checked. */
  smallUnpackedBytes: 64 * 2 ** 20,
  unpackedBytes: 64 * 2 ** 30,
} as const;
