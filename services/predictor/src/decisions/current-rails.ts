import { rulesFinder } from "@runcast/decisions";
import { pause, within } from "@runcast/service-kit";
import { guardRailsIn, refreshedRails, type Store, type StoredRails } from "@runcast/store";

/** No limits are advised from a copy of the rails that is older than this, while Redis answers. */
const MAX_AGE_MS = 250;
const READ_TIMEOUT_MS = 500;
/** A Redis that hangs delays one call in this time, and not every call. */
const AFTER_TIMEOUT_MS = 5_000;

/** A predictor's copy of the guard rails. While Redis is away, the last copy holds. */
export class CurrentRails {
  readonly #store: Store;
  #copy: StoredRails = {};
  #rulesFor = rulesFinder(guardRailsIn({}));
  #freshUntilMs = 0;
  #reading: Promise<void> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Resolves once every predictor that can reach Redis obeys a change that has just been stored. */
  static inEffect(): Promise<void> {
    return pause(MAX_AGE_MS + READ_TIMEOUT_MS);
  }

  async rulesFinder(): Promise<ReturnType<typeof rulesFinder>> {
    if (performance.now() > this.#freshUntilMs) {
      const read = () => this.read().catch(() => void (this.#freshUntilMs = 0));
      this.#reading ??= within(READ_TIMEOUT_MS, read())
        .catch(() => void (this.#freshUntilMs = performance.now() + AFTER_TIMEOUT_MS))
        .finally(() => (this.#reading = undefined));
      await this.#reading;
    }
    return this.#rulesFor;
  }

  async read(): Promise<void> {
    const askedAtMs = performance.now();
    const rails = await refreshedRails(this.#store, this.#copy);
    if (rails.changedAtMs !== this.#copy.changedAtMs) this.#rulesFor = rulesFinder(guardRailsIn(rails));
    this.#copy = rails;
    this.#freshUntilMs = askedAtMs + MAX_AGE_MS;
  }
}
