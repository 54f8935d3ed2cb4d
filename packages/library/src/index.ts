// Runcast with no servers, published as `runcast/library`. The model trusts its input, so a user's is checked here.
import {
  type Parsed,
  type Prediction,
  type PredictionRequestInput,
  parseEvent,
  parseRequest,
  type TaskEvent,
  type TaskEventInput,
} from "@runcast/contract";
import { type ReplayOptions, type ReplayReport, replay as replayChecked } from "@runcast/evaluation";
import { Predictor as CheckedPredictor, type Forecast, type ModelSettingsInput } from "@runcast/model";

export type {
  Forecast,
  ModelSettingsInput,
  Prediction,
  PredictionRequestInput,
  ReplayOptions,
  ReplayReport,
  TaskEventInput,
};

/** Predicts from a fixed history. A task type is trained, on the caller's thread, when it is first asked about. */
export class Predictor {
  readonly #predictor: CheckedPredictor;

  private constructor(predictor: CheckedPredictor) {
    this.#predictor = predictor;
  }

  static fromHistory(events: Iterable<TaskEventInput>, settings?: ModelSettingsInput): Predictor {
    return new Predictor(CheckedPredictor.fromHistory(checkedEvents(events), settings));
  }

  predict(request: PredictionRequestInput): Prediction {
    return this.forecast(request).prediction;
  }

  /** The prediction, with whole distributions from which to take any quantile. */
  forecast(request: PredictionRequestInput): Forecast {
    return this.#predictor.forecast(checked(parseRequest(request), "request"));
  }
}

/** Runs the live loop over a history on the events' own clock, and scores it beside the baselines. */
export function replay(events: Iterable<TaskEventInput>, options?: ReplayOptions): ReplayReport {
  return replayChecked(checkedEvents(events), options);
}

function checkedEvents(events: Iterable<TaskEventInput>): TaskEvent[] {
  return Array.from(events, (event, index) => checked(parseEvent(event), `events[${index}]`));
}

function checked<T>(parsed: Parsed<T>, subject: string): T {
  if (!parsed.ok) throw new TypeError(`${subject}: ${parsed.reason}`);
  return parsed.value;
}
