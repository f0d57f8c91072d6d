"""Makes mlvu.md: python reports/mlvu.py [DATA]

An `assert` stands for each claim that the prose makes in words, so the page is not written once one is untrue.
"""

from collections.abc import Iterable

import numpy as np
import page
import pandas as pd
from regression import clustered

import bayeslaw as bl
from bayeslaw.core.wording import listing, number, with_interval

INTERN, LLAVA, QWEN, QWEN3 = "InternVL3.5-8B", "LLaVA-NeXT-Video-7B", "Qwen2.5-VL-7B", "Qwen3-VL-8B"
AT = 500  # seconds: near the median length of the questions' videos
BOUNDS = ["estimate", "lower", "upper"]
TRENDS = {"falling": "gets worse", "rising": "still gains", "unclear": "no clear change"}

study = bl.fit(page.mlvu())
answers = study.results.table
rows_of = dict(list(answers.groupby("config")))


def one(table: pd.DataFrame) -> pd.Series:
    return table.squeeze(axis=0)


def shown(table: pd.DataFrame, digits: int = 2) -> pd.Series:
    return table.apply(with_interval, axis=1, digits=digits)


def named(tasks: Iterable[str]) -> str:
    return listing([f"`{task}`" for task in tasks])


def decisions() -> str:
    best = study.best()
    accuracy = 100 * best.pivot(index="config", columns="budget", values="estimate")
    counted = 100 * answers.pivot_table("correct", "config", "budget")
    assert np.allclose(accuracy, counted, atol=0.05, equal_nan=True)
    chosen = best[best["recommended"]].set_index("config")
    assert chosen["budget"].to_dict() == {INTERN: 64, LLAVA: 32, QWEN: 128, QWEN3: 128}
    assert chosen["trend"].tolist() == ["falling", "unclear", "rising", "rising"]
    top = counted.apply(lambda row: row.dropna().index.max(), axis=1)
    last = pd.concat(
        study.gain(name, frames=(most / 2, most), method="trusted") for name, most in top.items()
    )
    last = last.set_index("config")
    table = counted.map(lambda value: "" if np.isnan(value) else f"{value:.1f}%")
    table = table.rename(columns="{:.0f} frames".format)
    table.insert(0, "Give it", chosen["budget"].map("**{:.0f} frames**".format))
    table["Its last doubling, in points"] = shown(last, 1) + ": " + chosen["trend"].map(TRENDS)
    fall, llava = last.loc[INTERN], best.set_index(["config", "budget"]).loc[LLAVA, 16]
    return f"""
## How many frames to give each model

{page.table(table.reset_index(names="Model"))}

- **{INTERN} gets worse past 64 frames.** At 128 it loses {-fall["estimate"]:.1f} points ({-fall["upper"]:.1f} to {-fall["lower"]:.1f}), for twice the frames.
- **Both Qwen models still gain at 128 frames**, the most in this sweep, so more may help them further.
- **{LLAVA} may do as well with 16 frames as with 32.** The probability that 16 is within a point of its best is
  {llava["p_within"]:.2f}, which is too low to recommend it.

"Give it" is the cheapest number of frames that has a probability of at least 0.8 of being within one point of the model's best.

{page.figure("mlvu/accuracy.png", "Accuracy against frames", bl.plots.accuracy, study)}
"""


def savings() -> str:
    saving = one(study.saving(INTERN, QWEN))
    level, each_best = (
        100 * one(study.compare(INTERN, QWEN, frames=frames, method="trusted"))[BOUNDS].astype(float)
        for frames in (64, (64, 128))
    )
    assert min(saving["lower"] - 1, level["lower"]) > 0 and each_best["lower"] < 0 < each_best["upper"]
    accuracy = answers.pivot_table("correct", "config", "budget")
    assert accuracy.loc[[INTERN, QWEN], 16].min() > accuracy.loc[[QWEN3, LLAVA]].max(axis=None)
    least = {name: one(study.saving(name, QWEN3))["lower"] for name in (INTERN, QWEN)}
    return f"""
## Who needs fewer frames

**{INTERN} needs {saving["estimate"]:.1f} times fewer frames than {QWEN} for the same accuracy** ({saving["lower"]:.1f} to {saving["upper"]:.1f}). That is an
average over the accuracies that both models reach. With 64 frames each, {INTERN} leads by {level["estimate"]:.1f} points
({level["lower"]:.1f} to {level["upper"]:.1f}). With each at its best, 64 frames against 128, neither clearly leads: the gap is {with_interval(each_best, 1)} points.

With only 16 frames, both of them score higher than the other two models do with any number. No accuracy is shared, so
such a saving has only a lower bound: {INTERN} needs at least {least[INTERN]:.1f} times fewer frames than {QWEN3},
and {QWEN} at least {least[QWEN]:.1f} times fewer.
"""


def tasks() -> str:
    found = study.subgroups("task")
    pooled = found.set_index(["task", "config"])
    separate = pooled[["separate", "separate_lower", "separate_upper"]].set_axis(BOUNDS, axis=1)
    jointly = study.subgroups("task", simultaneous=True)
    firm = jointly[jointly["lower"] > 0].groupby("config")["task"].agg(list)
    assert (jointly["upper"] > 0).all()
    helped = "\n".join(f"- {name}: {named(firm.get(name, [])) or 'no single task'}." for name in study)
    cells = shown(pooled) + "<br>" + separate["estimate"].map(lambda value: f"alone: {number(value)}")
    order = pooled["estimate"].groupby("task").mean().sort_values(ascending=False).index
    odd = ("order", QWEN3)
    assert separate.loc[odd, "upper"] < 0 < pooled.loc[odd, "upper"]
    return f"""
## Which tasks need frames

To compare tasks we use **α, what ten times the frames add to the log-odds of a right answer**. It comes from "How Well Can Your
Video Model Remember?", which this page calls *the paper*. Near 50% accuracy, an α of 0.4 is about 10 points for ten times the
frames, or 3 points for each doubling.

Averaged over the four models, α is greatest for {named(order[:2])}, and least for {named(order[-2:])}. With {len(found)}
estimates, one or two could clear zero by luck. These are the tasks where more frames help even when the intervals are
widened to hold for all {len(found)} at once:

{helped}

A task has only a few hundred questions, so its own estimate is noisy. The first number in each cell is *partly pooled*: it is
pulled towards what the model's other tasks, and the other models on that task, suggest. "Alone" uses that model's answers to
that task and nothing else. Alone, more frames seem to hurt {QWEN3} on `order`, at {with_interval(separate.loc[odd])}. Pooled, that is no
longer clear.

{page.table(cells.unstack().loc[order].reset_index(names="Task"))}

{page.figure("mlvu/tasks.png", "α in each task, partly pooled and separate", bl.plots.subgroups, study, "task")}
"""


def length_slopes(adjust: str | None) -> pd.DataFrame:
    """What a video ten times as long adds to the log-odds, at each model's mean log budget."""
    draws = study.draws(adjust=adjust)
    middle = np.log10(answers["budget"]).groupby(answers["config"]).mean().to_xarray()
    slopes = (draws["beta"] + draws["e"] * middle).quantile([0.5, 0.025, 0.975], ["chain", "draw"])
    return slopes.transpose("config", ...).to_pandas().set_axis(BOUNDS, axis=1)


def lengths() -> str:
    plain, adjusted = length_slopes(None), length_slopes("task")
    assert (plain["estimate"] < 0).all() and (adjusted["lower"] * adjusted["upper"] < 0).all()
    e = study.summary(AT, adjust="task", method="trusted").query("quantity == 'e'").set_index("config")
    assert e.index[e["lower"] * e["upper"] > 0].tolist() == [QWEN] and e.loc[QWEN, "upper"] < 0
    by_task = answers.groupby("task").agg(accuracy=("correct", "mean"), length=("length", "median"))
    long, short = by_task.loc[by_task["length"].idxmax()], by_task.loc[by_task["length"].idxmin()]
    assert long["accuracy"] < short["accuracy"]
    table = pd.DataFrame(
        {
            "Ten times the length, over all questions": shown(plain),
            "The same, within a task": shown(adjusted),
            "e, within a task": shown(e),
        }
    )
    return f"""
## Longer videos look harder because of their tasks

Over all questions, every model's accuracy slopes down with the video's length. But MLVU's tasks differ in both length and difficulty.
`{long.name}` has the longest videos (a median of {long["length"]:.0f} s) and {long["accuracy"]:.0%} accuracy, and `{short.name}` has the shortest ({short["length"]:.0f} s) and {short["accuracy"]:.0%}.
Among questions of the same task (`adjust="task"`), **no model shows a clear effect of length**, though the intervals are too wide
to rule one out. The table is in log-odds.

{page.table(table.reset_index(names="Model"))}

The last column asks something else: e is how much α changes when the video is ten times as long. Only for {QWEN} is it
clearly below zero, which means that it gains less from frames on longer videos.
"""


def ratio() -> str:
    variants = study.robustness(QWEN, INTERN, AT).set_index("variant")
    ratios = variants[["ratio", "ratio_lower", "ratio_upper"]].set_axis(BOUNDS, axis=1)
    decisive, cell = "without 128 frames", "the paper's estimator"
    assert variants.index[variants["estimate"] < 0].tolist() == [decisive]
    assert variants.index[variants["lower"] < 0].tolist() == [decisive, cell]
    bounded = shown(ratios, 1).where(
        np.isfinite(ratios["lower"]), ratios["estimate"].map("{:.1f} (unbounded)".format)
    )
    table = pd.DataFrame({"Ratio of α": bounded, "Gap in α": shown(variants)})
    return f"""
## Does {QWEN} gain more from frames than {INTERN}?

From 16 to 128 frames it does: its α is {bounded["as reported"]} times as great. **But that rests on the runs at 128 frames**,
where {INTERN} falls. Without them the ratio is {bounded[decisive]}, and no other change to the analysis reverses it. The paper's
estimator agrees on the size, though its interval is too wide to tell the two apart.

Each row below repeats the comparison with one change. "Above chance" counts only the accuracy above guessing, and the priors are the
ranges that the model finds plausible before it sees the answers. A ratio of ∞ means that {INTERN} gains nothing in that analysis.

{page.table(table.reset_index(names="Analysis"))}
"""


def slopes() -> str:
    alpha = study.summary(AT).query("quantity == 'alpha'").set_index(["method", "config"])
    ours = alpha.loc["hierarchical"]
    outside = pd.DataFrame({name: clustered(rows, "b * d", AT).loc["b"] for name, rows in rows_of.items()}).T
    apart = (ours[BOUNDS] - outside[BOUNDS]).abs().max(axis=None)
    width = (alpha["upper"] - alpha["lower"]).unstack("method")
    cell, cells = width["wls-cell"] / width["hierarchical"], study.cells().groupby("config").size()
    assert (ours["lower"] > 0).all() and (alpha.loc["wls-cell", "lower"] < 0).all()
    gaps = study.pairs(AT, simultaneous=True, method="trusted").query("quantity == 'gap'")
    differ = gaps[gaps["lower"] * gaps["upper"] > 0]
    assert len(differ) == 3 and set(differ["a"].where(differ["estimate"] > 0, differ["b"])) == {QWEN}
    table = pd.DataFrame(
        {
            "Hierarchical model": shown(ours),
            "Clustered regression": shown(outside),
            "The paper's, resampling videos": shown(alpha.loc["wls-video"]),
            "The paper's, resampling cells": shown(alpha.loc["wls-cell"]),
        }
    )
    return f"""
## α by each method

This is α for a video of {AT} s, on each model's own range of frames. Quote the hierarchical model, which is bayeslaw's own: it lets
every video and question have its own difficulty and its own gain. On average over its range, every model gains.
On the frame counts that each pair shares, and with intervals that hold for all {len(gaps)} pairs at once,
{QWEN} gains more than each of the others, and no other pair clearly differs.

{page.table(table.reset_index(names="Model"))}

The clustered regression is an outside check: a plain logistic regression in statsmodels, with standard errors clustered by video. Its
estimates and bounds are within {np.ceil(100 * apart) / 100:.2f} of ours. With over a thousand videos, it would do for α alone.

The paper groups answers into *cells*, one for each number of frames and band of length. Resampling those cells gives intervals {cell.min():.0f} to
{cell.max():.0f} times as wide as ours, and every one of them includes zero. There are only {cells.min()} to {cells.max()} cells, and that method treats the differences
between bands as noise, although they cancel when the same questions are asked at every number of frames.

{page.figure("mlvu/forest.png", "Three intervals for α", bl.plots.forest, study, AT)}
"""


def checks() -> str:
    verdicts = study.check()
    warned = verdicts[verdicts["status"] != "pass"].groupby("check")["config"].agg(list)
    meanings = {
        "fit in budget": "Accuracy is not a straight line in log frames, so α is an average over the range that was run.",
        "fit in distance": "Accuracy is not a straight line in log length, so e is only an average trend.",
        "task mix": "Adjusting for task changes the effect of length, as shown above.",
        "predictive, new videos": "Answers simulated from the fit differ from the real ones in some respect. α depends little on that.",
    }
    assert "fail" not in verdicts["status"].tolist() and INTERN in warned["fit in budget"]
    table = pd.DataFrame(
        {
            "Warns for": warned.map(lambda names: "all four" if len(names) == len(study) else listing(names)),
            "What it means": [meanings[name] for name in warned.index],
        }
    )
    by_law = one(study.accuracy(INTERN, frames=128, source="law", method="trusted"))["estimate"]
    scored = rows_of[INTERN].query("budget == 128")["correct"].mean()
    return f"""
## Where the law fails

The paper's *law* is a straight line: log-odds against log frames. No straight line can rise and then fall, so the law gives
{INTERN} {by_law:.1%} at 128 frames, where it scored {scored:.1%}. The accuracies, choices of frames and savings above do not use
that line. They follow the answers.

Of {len(verdicts)} [checks](../docs/checks.md) on the four fits, {warned.map(len).sum()} warn and none fails.

{page.table(table.reset_index(names="Check"))}
"""


questions = answers.drop_duplicates(["video", "question"])
page.write(
    "mlvu.md",
    f"""
# What four models gain from frames on MLVU

These are real answers of four models to {len(questions):,} questions on {questions["video"].nunique():,} videos. Brackets hold 95% intervals.
{decisions()}{savings()}{tasks()}{lengths()}{ratio()}{slopes()}{checks()}
## Data and credit

The predictions are from "Stable Curves, Unstable Items" (`sunwenzhang1996/video-mme-scalegrid`, CC BY 4.0). The questions,
answers and lengths are MLVU's (`JUNJIE99/MLVU`, CC BY-NC-SA 4.0). The models were run with those authors' settings,
and other settings may give other curves.

The paper measures how far back a question's evidence lies. MLVU does not record that, so the video's length stands in for it
here; [the LongVideoBench report](longvideobench.md) has a measured distance. `make reports` makes this page again.
""",
)
