import { join } from "node:path";
import { runStep } from "../local/programs.ts";
import { pythonTools } from "../local/python-tools.ts";

const python = join(pythonTools(), "python");
runStep(python, ["-m", "ruff", "check", "."]);
runStep(python, ["-m", "ruff", "format", "--diff", "."]);
runStep(python, ["-m", "mypy"], "packages/python-client");
