"""Time `bayeslaw.read` beside `pandas.read_csv` on a million rows. The target is two seconds."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.reading.read import read

TARGET = 2.0  # seconds for a million rows


def table(rows: int, models: int) -> pd.DataFrame:
    """Each model answers each item at 10 budgets; 4 distances a question, 5 questions a video; shuffled."""
    rng = np.random.default_rng(0)
    row = rng.permutation(rows)
    item = row // (10 * models)
    question, video = item // 4, item // 20
    return pd.DataFrame(
        {
            "model": np.char.add("model-", (row // 10 % models).astype(str)),
            "video": np.char.add("video-", video.astype(str)),
            "question": np.char.add("q", question.astype(str)),
            "budget": (row % 10 + 1) / 10,
            "distance": rng.uniform(10, 3000, item.max() + 1).round(2)[item],
            "length": rng.uniform(3000, 8000, video.max() + 1).round(2)[video],
            "correct": rng.integers(0, 2, rows),
        }
    )


def seconds(reader: Callable[[Path], object], path: Path) -> float:
    start = time.perf_counter()
    reader(path)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    slowest = 0.0
    for models in (10, 1):  # with one model, ten times as many ids are distinct
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "results.csv")
            table(options.rows, models).to_csv(path, index=False)
            # In turns, so that a busy moment slows both.
            times = [(seconds(pd.read_csv, path), seconds(read, path)) for _ in range(options.repeats)]
        theirs, ours = np.median(times, axis=0)
        slowest = max(slowest, ours)
        print(f"{options.rows:,} rows, {models} model(s): pandas {theirs:.2f} s, bayeslaw {ours:.2f} s")
    return int(slowest > TARGET * options.rows / 1e6)


if __name__ == "__main__":
    raise SystemExit(main())
