import type { EvaluateOptions } from "@runcast/studies";
import { Command, InvalidArgumentError, Option } from "commander";
import { commaList, wholeNumber } from "../option-values.ts";
import { addStudyOptions, type StudyOptions } from "../studies/options.ts";

const STUDIES = ["accuracy", "profile", "contributions"] as const;
/** As in the paper's Figure 2. */
const PORTABILITY_TASK_TYPES = 4;

interface Options extends StudyOptions, Pick<EvaluateOptions, "clustering" | "stage2Training"> {
  studies?: EvaluateOptions["studies"];
  holdout?: boolean;
  hide?: { field: "provider" | "type"; value?: string };
  repeats: number;
}

export const evaluateCommand = addStudyOptions(new Command("evaluate"))
  .description("compare one stage, two stages and our model on a history, after Pham et al.")
  .option("--studies <names>", `some of ${STUDIES.join(", ")} (default: all, or none with --hide)`, studyNames)
  .addOption(new Option("--holdout", "test on one fixed fifth of the runs, which is quicker").conflicts("folds"))
  .addOption(new Option("--clustering <method>", "fit one model per cluster").choices(["em", "dbscan"]))
  .addOption(
    new Option("--stage2-training <usage>", "the usage that stage 2 learns from")
      .choices(["measured", "predicted"])
      .default("measured"),
  )
  .option("--hide <provider|type[=name]>", "study portability to this provider or machine type, or to each", hiding)
  .option("--repeats <count>", "with --hide: draws of the added runs", wholeNumber(1, 100), 10)
  .action(async (files: string[], options: Options) => {
    const [{ evaluate, evaluationReport }, { runStudy }] = await Promise.all([
      import("@runcast/studies"),
      import("../studies/run-study.ts"),
    ]);
    const { hide, repeats, studies = hide ? [] : STUDIES } = options;
    const folds = options.holdout ? "holdout" : options.folds;
    const portability = hide && { ...hide, repeats, maxTypes: options.only ? Infinity : PORTABILITY_TASK_TYPES };
    await runStudy(
      files,
      options,
      (events, shared) => evaluate(events, { ...options, ...shared, studies, folds, portability }),
      evaluationReport,
    );
  });

function studyNames(text: string): Options["studies"] {
  return commaList(text).map((name) => {
    const study = STUDIES.find((known) => known === name);
    if (!study) throw new InvalidArgumentError(`Expected some of ${STUDIES.join(", ")}. For portability, use --hide.`);
    return study;
  });
}

function hiding(text: string): Options["hide"] {
  const [, field, value] = /^(?:machine\.)?(provider|type)(?:=(.+))?$/s.exec(text) ?? [];
  if (field === "provider" || field === "type") return { field, value };
  throw new InvalidArgumentError("Expected provider, type, provider=NAME or type=NAME.");
}
