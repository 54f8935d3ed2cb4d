import { expect, test } from "vitest";
import { sbatchOptions } from "../src/engines/slurm/sbatch.ts";
import { directivesOf, requestOf } from "../src/engines/slurm/script.ts";

const MIB = 2 ** 20;
const ADVICE = { seconds: 600, memoryBytes: 1000 * MIB };

const UNBOUNDED = { seconds: Infinity, memoryBytes: Infinity };

const of = (line: string) => directivesOf(`#!/bin/sh\n#SBATCH ${line}\n`);

test("directives are read as sbatch reads them", () => {
  const script = [
    "#!/bin/sh",
    '#SBATCH --exclusive -J "fold #2" -c4 # --mem=1G',
    "",
    "##SBATCH --nodes=2",
    "#SBATCH -t 10 --output log --time 20",
    "module load fold",
    "#SBATCH --mem=2G",
  ];
  for (const lineEnd of ["\n", "\r\n"]) {
    expect(directivesOf(script.join(lineEnd))).toMatchObject({
      "job-name": "fold #2",
      "cpus-per-task": "4",
      time: "20",
    });
    expect(Object.keys(directivesOf(script.join(lineEnd)))).toHaveLength(3);
  }
});

test.for([
  ["90", 5400],
  ["1:30", 120],
  ["1:30:00", 5400],
  ["2-1", 176_400],
  ["2-1:30", 178_200],
  ["0", undefined],
  ["UNLIMITED", undefined],
])("the time %s is %s seconds", ([time, seconds]) => {
  expect(requestOf(of(`--time=${time}`), "fold.sh").limits.seconds).toBe(seconds);
});

test.for([
  ["--mem=4G", ["--mem=1000M"]],
  ["--mem-per-cpu=1G -c3", ["--mem-per-cpu=334M"]],
  ["--mem-per-cpu=1G -N2 --ntasks-per-node=4", ["--mem-per-cpu=250M"]],
  ["--mem-per-cpu=1G -n8", []],
  ["--mem-per-gpu=8G", []],
  ["--mem=0", []],
])("memory takes the form of %s, where it can", ([line, memory]) => {
  expect(sbatchOptions(of(line), ADVICE, UNBOUNDED)).toMatchObject({
    lower: ["--time=00:10:00"].concat(memory),
    higher: [],
  });
});

test("advice above the script's own request is kept apart, and a declined limit is left alone", () => {
  expect(sbatchOptions(of("-t5 --mem=500"), ADVICE, UNBOUNDED)).toMatchObject({
    lower: [],
    higher: ["--time=00:10:00", "--mem=1000M"],
  });
  expect(sbatchOptions(of("-t60 --mem=500"), { ...ADVICE, memoryBytes: null }, UNBOUNDED).lower).toEqual([
    "--time=00:10:00",
  ]);
});

test("a limit that the script does not state is set only within what the cluster allows", () => {
  expect(sbatchOptions(of("-J fold"), ADVICE, { seconds: 300, memoryBytes: 2000 * MIB })).toEqual({
    lower: ["--mem=1000M"],
    higher: ["--time=00:10:00"],
    set: { memoryBytes: 1000 * MIB },
  });
});

test("a comment names the task and its inputs, as it does in the history", () => {
  const request = requestOf(of("-J fold-17 --comment=runcast:task=fold,residues=350,plate=007"), "fold.sh");
  expect(request).toMatchObject({ task: "fold", inputs: { residues: 350, plate: "007", cpus: 1 } });
});
