"""Makes ragged.md: python reports/ragged.py DATA

Each run draws videos from a real sweep with replacement, cuts holes, and is judged against the whole sweep.
"""

from collections.abc import Callable

import numpy as np
import page
import pandas as pd
from scipy.special import expit

import bayeslaw as bl
from bayeslaw.core.streams import stream

SEARCH_RUNS, GAIN_RUNS, ALPHA_RUNS = 200, 300, 120
SETTINGS, QUESTIONS = 20, 300

selectors = pd.read_parquet(str(page.folder("longvideobench-selectors.parquet"))).query("frames == 16")
selectors = selectors.drop(columns="task")
mlvu = pd.read_csv(str(page.folder("mlvu-frame-sweep.csv")))
sweeps = [rows for _, rows in mlvu.groupby("model") if rows["frames"].nunique() == 4]


def resampled(rows: pd.DataFrame, videos: int, rng: np.random.Generator) -> pd.DataFrame:
    drawn = pd.DataFrame({"video": rng.choice(rows["video"].unique(), videos), "copy": range(videos)})
    rows = drawn.merge(rows)
    return rows.assign(video=rows["copy"], question=rows.groupby(["copy", "question"]).ngroup()).drop(
        columns="copy"
    )


def covers(table: pd.DataFrame, truth: pd.Series | float, name: str = "") -> pd.Series:
    return (table[f"{name}lower"] <= truth) & (truth <= table[f"{name}upper"])


def search(run: int, *, own_questions: bool) -> dict[str, float]:
    """Twenty selectors and the baseline, on 300 questions that are the same for all or each one's own."""
    rng = stream(0, "search", run, own_questions)
    others = sorted(set(selectors["model"]) - {"aks"})
    rows = selectors[selectors["model"].isin(["aks", *rng.choice(others, SETTINGS, replace=False)])]
    truth = rows.groupby("model")["correct"].mean()
    truth -= truth["aks"]
    rows = resampled(rows, rows["video"].nunique(), rng)
    if own_questions:
        rows = rows.groupby("model").sample(QUESTIONS, random_state=rng)
    else:
        rows = rows[rows["question"] < QUESTIONS]  # whole videos, in the order in which they were drawn
    study = bl.wls(rows)
    board = study.leaderboard(baseline="aks").set_index("config")
    plain = board["observed"] - board.loc["aks", "observed"]
    board, leader = board.drop("aks"), board["expected_gap"].idxmax()
    draws = study.draws(frames=16)["accuracy"].squeeze("chain").to_pandas().T
    single = draws.sub(draws.pop("aks"), axis=0).quantile([0.025, 0.975]).set_axis(["lower", "upper"]).T
    true = truth[board.index]
    return {
        "error": ((board["gap"] - true) ** 2).mean(),
        "plain error": ((plain[board.index] - true) ** 2).mean(),
        "single": covers(single.loc[board.index], true).mean(),
        "joint": covers(board, true, "gap_").all(),
        "raw bias": board.loc[leader, "gap"] - truth[leader],
        "expected bias": board.loc[leader, "expected_gap"] - truth[leader],
    }


def real_gains(videos: int, repeats: int) -> Callable[[int], float]:
    def covered(run: int) -> float:
        sweep = sweeps[run % len(sweeps)].drop(columns=["length", "task"])
        rows = resampled(sweep, videos, stream(0, "gains", run, videos, repeats))
        return _covered(
            rows.assign(trials=repeats, correct=repeats * rows["correct"]),
            sweep.groupby("frames")["correct"].mean(),
        )

    return covered


def lucky_gains(run: int) -> float:
    rng, shape, frames = stream(0, "luck", run), (20, 30, 4), [16, 32, 64, 128]
    logits = rng.normal(0, 0.7, (20, 1, 1)) + rng.normal(0, 1.5, (20, 30, 1)) + rng.normal(0, 0.7, (20, 1, 4))
    index = pd.MultiIndex.from_product([range(20), range(30), frames], names=["video", "question", "frames"])
    rows = index.to_frame(index=False).assign(correct=(rng.random(shape) < expit(logits)).ravel())
    return _covered(rows, pd.Series(0.5, frames))


def _covered(rows: pd.DataFrame, truth: pd.Series) -> float:
    study, steps = bl.wls(rows), list(zip(truth.index, truth.index[1:], strict=False))
    gains = pd.concat([study.gain(frames=step) for step in steps])
    return covers(gains, 100 * np.diff(truth)).mean()


HOLES: dict[str, Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]] = {
    "None": lambda rows, _: rows,
    "40% of questions complete, the rest at two budgets": lambda rows, rng: rows[
        (rng.random(len(rows))[rows["question"]] < 0.4)
        | (pd.Series(rng.random(len(rows))).groupby(rows["question"]).rank() <= 2)
    ],
    "11% of rows lost": lambda rows, rng: rows[rng.random(len(rows)) > 0.11],
    "The top run stopped at 30%": lambda rows, _: rows[(rows["frames"] < 128) | (rows["video"] < 90)],
    "The top run lacks two tasks": lambda rows, _: rows[
        (rows["frames"] < 128) | ~rows["task"].isin(["count", "order"])
    ],
}


def alpha(rows: pd.DataFrame) -> pd.Series:
    return bl.fit(rows, progress=False).summary(500, method="trusted").iloc[-1]


def ragged_alpha(name: str, truths: list[float]) -> list[str]:
    errors, covered = [], []
    for run in range(ALPHA_RUNS):
        rng, truth = stream(0, "alpha", run), truths[run % len(sweeps)]
        row = alpha(HOLES[name](resampled(sweeps[run % len(sweeps)], 300, rng), rng))
        errors.append(row["estimate"] - truth)
        covered.append(row["lower"] <= truth <= row["upper"])
    print(name, np.sqrt(np.mean(np.square(errors))), np.mean(covered), flush=True)
    return [name, f"{np.sqrt(np.mean(np.square(errors))):.3f}", f"{np.mean(covered):.0%}"]


own, same = (
    pd.DataFrame(search(run, own_questions=kind) for run in range(SEARCH_RUNS)).mean()
    for kind in (True, False)
)
print(own, same, sep="\n", flush=True)
designs = {
    f"{videos} MLVU videos{', each answer five times' * (repeats > 1)}": real_gains(videos, repeats)
    for videos in (20, 40)
    for repeats in (1, 5)
}
designs["Simulated: 20 videos of 30 questions, with luck by video and budget"] = lucky_gains
gains = pd.DataFrame(
    [
        (name, f"{np.mean([covered(run) for run in range(GAIN_RUNS)]):.1%}")
        for name, covered in designs.items()
    ],
    columns=["Answers", "Coverage"],
)
print(gains, flush=True)
truths = [alpha(sweep)["estimate"] for sweep in sweeps]
alphas = pd.DataFrame(
    [ragged_alpha(name, truths) for name in HOLES], columns=["Holes", "Error of α(500 s)", "Coverage"]
)
winners = pd.DataFrame(
    [
        (name, f"{100 * row['raw bias']:.1f}", f"{100 * row['expected bias']:.1f}", f"{row['joint']:.1%}")
        for name, row in {"The same for all": same, "Each run's own": own}.items()
    ],
    columns=[
        "Questions",
        "Bias of the leader's `gap`",
        "Bias of its `expected_gap`",
        "All gaps hold at once",
    ],
)

page.write(
    "ragged.md",
    f"""
# Holes, few videos and the best of many

This page measures [the table of runs](../docs/method.md#the-curve) and the leaderboard on real answers. Each run draws
videos with replacement, cuts the holes, and is judged against the whole sweep. Intervals are at 95%, and errors are
root mean squares. `python reports/ragged.py DATA` makes the page.

## Runs with questions of their own

`aks` and {SETTINGS} other frame selectors on LongVideoBench each get their own {QUESTIONS} of its 1,337 questions, in {SEARCH_RUNS} runs.
The gaps to `aks` have an error of {100 * own["error"] ** 0.5:.1f} points, where those between the plain means have {100 * own["plain error"] ** 0.5:.1f}. That is
{own["error"] / own["plain error"]:.2f} of the squared error. Their intervals cover {own["single"]:.1%}.

## The best of {SETTINGS}

The same selectors, on {QUESTIONS} questions, in {SEARCH_RUNS} runs. Biases are in points. The last column has a standard error of about
{100 * np.sqrt(0.95 * 0.05 / SEARCH_RUNS):.1f} points.

{page.table(winners)}

## Gains with few videos

The gain from each budget to the next, in {GAIN_RUNS} runs of three gains each.

{page.table(gains)}

## α where there are holes

The default interval on 300 MLVU videos, in {ALPHA_RUNS} runs shared among the three models that have four budgets. An error is
known to about {1 / np.sqrt(2 * ALPHA_RUNS):.0%} of itself, and a coverage to about {100 * np.sqrt(0.95 * 0.05 / ALPHA_RUNS):.0f} points.

{page.table(alphas)}

The credits for the data are in [the MLVU report](mlvu.md) and [the LongVideoBench report](longvideobench.md).
""",
)
