"""Writes scipy-intervals.json: made-up runs, and SciPy's intervals for them.

pip install scipy && python test/unit/qualify/scipy_intervals.py && npm run format
"""

import json
from pathlib import Path

import numpy as np
import scipy

ARMS = {
    "cheap": (0.35, 0.3),
    "strong": (0.85, 0.9),
    "raw": (0.55, 1.6),
    "typed": (0.6, 0.7),
    "traj-drop": (0.72, 0.5),
}
CANDIDATES = 2


def interval(statistic, *columns, level=0.95):
    def of_means(*samples, axis):
        return statistic(*(sample.mean(axis=axis) for sample in samples))

    result = scipy.stats.bootstrap(
        columns,
        of_means,
        paired=True,
        method="percentile",
        confidence_level=level,
        n_resamples=200_000,
        batch=10_000,
        rng=np.random.default_rng(0),
    )
    return [round(float(end), 4) for end in result.confidence_interval]


def case(tasks):
    rng = np.random.default_rng(tasks)
    luck = rng.random(tasks)
    passed = {
        arm: 100.0 * (np.where(rng.random(tasks) < 0.6, luck, rng.random(tasks)) < rate)
        for arm, (rate, _) in ARMS.items()
    }
    size = rng.lognormal(0, 0.5, tasks)
    cents = {
        arm: np.round(100 * cost * size * rng.lognormal(0, 0.3, tasks)) for arm, (_, cost) in ARMS.items()
    }
    cost = {arm: column / 100 for arm, column in cents.items()}

    def intervals(arm):
        return {
            "passRate": interval(lambda r: r, passed[arm]),
            "costUsd": interval(lambda c: c, cost[arm]),
            "qrec": interval(
                lambda r, cheap, strong: 100 * (r - cheap) / (strong - cheap),
                passed[arm],
                passed["cheap"],
                passed["strong"],
            ),
            "costRetention": interval(
                lambda c, cheap, strong: 100 * (strong - c) / (strong - cheap),
                cost[arm],
                cost["cheap"],
                cost["strong"],
            ),
            "versusControl": interval(
                lambda r, control: r - control, passed[arm], passed["raw"], level=1 - 0.05 / CANDIDATES
            ),
        }

    return {
        "tasks": tasks,
        "passed": {arm: "".join("1" if it else "0" for it in column) for arm, column in passed.items()},
        "cents": {arm: " ".join(str(int(it)) for it in column) for arm, column in cents.items()},
        "intervals": {arm: intervals(arm) for arm in ("typed", "traj-drop")},
    }


output = {"scipy": scipy.__version__, "cases": [case(60), case(250)]}
Path(__file__).with_name("scipy-intervals.json").write_text(json.dumps(output, indent=2) + "\n")
