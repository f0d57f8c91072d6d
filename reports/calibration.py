"""Writes calibration.md from the tables that calibration_runs.py measured: python reports/calibration.py"""

import page
import pandas as pd

import bayeslaw as bl
from bayeslaw.core.draws import METHOD_NAMES

real, simulated, pooling, joint, sampler = (
    pd.read_csv(page.HERE / "calibration" / f"{part}.csv")
    for part in ("real", "simulated", "pooling", "joint", "sampler")
)
MARKS = {"low": " ▼", "high": " ▲", "ok": ""}


def overall(table: pd.DataFrame) -> str:
    found = table.groupby(["level", "method"], sort=False).agg(
        cells=("coverage", "size"),
        mean=("coverage", lambda values: f"{values.mean():.1%}"),
        least=("coverage", lambda values: f"{values.min():.1%}"),
        low=("verdict", lambda values: (values == "low").sum()),
        high=("verdict", lambda values: (values == "high").sum()),
    )
    found = found.rename(index=METHOD_NAMES | {0.95: "95%", 0.99: "99%"}).reset_index()
    return page.table(
        found.set_axis(
            ["Level", "Method", "Cells", "Mean coverage", "Least", "Too low ▼", "Too high ▲"], axis=1
        )
    )


def cells(table: pd.DataFrame, columns: str) -> str:
    """Our coverage, with the model-free interval's in brackets."""
    text = table["coverage"].map("{:.3f}".format) + table["verdict"].map(MARKS)
    both = table.assign(text=text).pivot_table("text", ["quantity", columns], "method", "first", sort=False)
    shown = (both["hierarchical"] + " (" + both["model-free"] + ")").unstack(sort=False).fillna("")
    return page.table(shown.rename_axis("Quantity").reset_index())


def widths(table: pd.DataFrame, columns: str) -> str:
    chosen = table[table["quantity"].isin(["alpha", "e", "gap", "accuracy"])]
    both = chosen.pivot_table("width", ["quantity", columns], "method", sort=False)
    shares = (both["hierarchical"] / both["model-free"]).map("{:.2f}".format).unstack(sort=False)
    return page.table(shares.rename_axis("Quantity").reset_index())


usual = simulated[simulated["level"] == 0.95]
by_design = "\n\n".join(
    f"### {name}\n\n{cells(rows, 'process')}" for name, rows in usual.groupby("setting", sort=False)
)
separate, pooled = pooling.to_dict("records")
page.write(
    "calibration.md",
    f"""
# Do the intervals hold?

A 95% interval should hold the truth in 95 of 100 studies. This page draws many studies whose truth is known, and counts.
`make calibration` measures everything again, and the tables in [calibration/](calibration) have every cell, with widths
and biases. Each fit has one chain of 250 draws.

A cell is one setting and one quantity. ▼ marks coverage that is significantly too low, which at the 95% level means
below 93%. ▲ marks coverage significantly above the level. Both allow for the number of cells. The **model-free**
interval is the rival that needs no model: a regression with jackknife errors clustered by video, and Student's tails.

## On real answers

No simulator is involved. A real sweep's videos are taken as the population, and each of {real["runs"].max()} runs draws
30, 100 or 300 of them with replacement. The truth is the whole sweep's value. A cell averages over the sweep's models,
or over its pairs of them, and its standard error is at most {real.query("method == 'hierarchical'")["se"].max():.3f}.

{overall(real)}

Our coverage, with the model-free interval's in brackets:

{cells(real, "setting")}

α is read at the sweep's median distance. `accuracy` is halfway between the two middle budgets, and `needed budget` is
for an accuracy halfway between a model's worst and best. A pair whose true curves share no accuracy has no saving.

Our interval's median width, as a share of the model-free one's:

{widths(real, "setting")}

The answers are those of [the MLVU report](mlvu.md) and [the LongVideoBench report](longvideobench.md), which have the credits.

## Pooling the tasks

Each of {pooled["runs"]} runs fits 170 of MLVU's videos. The slopes of 4 models in 7 tasks are judged against plain
estimates from the other videos. Those have noise of their own, which the coverage allows for.

| Slopes | Squared error | Without that noise | Coverage |
|---|---|---|---|
| Separate | {separate["squared_error"]:.3f} | {separate["without_noise"]:.3f} | {separate["coverage"]:.1%} |
| Partly pooled | {pooled["squared_error"]:.3f} | {pooled["without_noise"]:.3f} | {pooled["coverage"]:.1%} |

## Many comparisons

**These answers are simulated.** Nineteen configurations have the same true α, so any of their 171 gaps that excludes
zero is a false finding. This is the share of {joint["runs"].max()} runs with at least one:

| Design | One by one | `simultaneous=True` |
|---|---|---|
{chr(10).join(f"| {r.setting} | {r.one_by_one:.1%} | {r.jointly:.1%} |" for r in joint.itertuples())}

## On simulated answers

**All answers from here on are simulated.** Each cell has up to {simulated["runs"].max()} runs; those in which a method gave no
interval are left out, and the fewest that remain are {simulated["runs"].min()}.

{overall(simulated)}

{page.figure("calibration/coverage.png", "Coverage of 95% intervals", bl.plots.coverage, usual)}

Each run fits four configurations. A's own values are judged, with α at 1000 s. Gaps, ratios and savings set A against:

- a different model, whose video and question effects correlate with A's at 0.5;
- its **twin**, with A's effects, a slightly lower α and every answer drawn anew;
- a **near-copy**, which keeps A's answers but for a tenth of the questions. Its intervals are
  [widened on purpose](../docs/method.md#comparisons).

The `logit` process is the model itself, with MLVU's measured scales in the two designs where D = T. `peaked` is the same
with a curve that rises and falls, and `memory` has [no logit law inside](../docs/method.md#simulation). RIVER's design is
the real one (`OpenGVLab/RIVER`) at 13 budgets; with 20 videos, each run draws its own. The tables give our coverage at
the 95% level, with the model-free interval's in brackets.

{by_design}

## The sampler

Simulation-based calibration draws parameters from the priors and answers from the model. If the sampler is right, each
true value's rank among the posterior's draws is uniform. With {sampler["runs"].max()} runs on each of
{sampler["design"].nunique()} designs, the least of {len(sampler)} χ² p-values is {sampler["p"].min():.3f}, against a threshold of
{0.05 / len(sampler):.4f} that allows for their number.
""",
)
