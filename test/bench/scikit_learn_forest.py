"""Times scikit-learn's forest on the data set given as JSON on stdin, and prints the result as JSON."""

import json
import sys
from collections.abc import Callable
from time import process_time

import numpy as np
from sklearn.ensemble import RandomForestRegressor

SINGLE_PREDICTIONS = 50


def least_cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = process_time()
        work()
        times.append(process_time() - started)
    return min(times)


def main() -> None:
    job = json.load(sys.stdin)
    rows, targets, test_rows = (np.array(job[key]) for key in ("rows", "targets", "testRows"))
    forest = RandomForestRegressor(n_estimators=job["trees"], n_jobs=1, random_state=1)
    singles = [row.reshape(1, -1) for row in test_rows[:SINGLE_PREDICTIONS]]
    fit_seconds = least_cpu_seconds(lambda: forest.fit(rows, targets), job["repeats"])
    singles_seconds = least_cpu_seconds(lambda: [forest.predict(row) for row in singles], job["repeats"])
    batch_seconds = least_cpu_seconds(lambda: forest.predict(test_rows), job["repeats"])
    result = {
        "fitSeconds": fit_seconds,
        "predictSeconds": singles_seconds / len(singles),
        "batchSeconds": batch_seconds / len(test_rows),
        "predictions": forest.predict(test_rows).tolist(),
    }
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
