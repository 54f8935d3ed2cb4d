/** A value that cannot be read. Its row is skipped and reported. */
export class ValueError extends Error {
  /** The value is kept out of the message, so that a feed can report the error without it. */
  readonly value: string | undefined;

  constructor(message: string, value?: string) {
    super(message);
    this.value = value;
  }
}

/** A value with two readings. The import stops, since the rest of the file is in the same doubt. */
export class AmbiguityError extends Error {}
