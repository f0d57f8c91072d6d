"""Writes calibration.md from the tables that calibration_runs.py measured: python reports/calibration.py"""

import page
import pandas as pd
from scipy.stats import chisquare

import bayeslaw as bl
from bayeslaw.core.draws import METHOD_NAMES

real, simulated, pooling, joint, sampler = (
    pd.read_csv(page.HERE / "calibration" / f"{part}.csv")
    for part in ("real", "simulated", "pooling", "joint", "sampler")
)
METHODS = ["hierarchical", "posterior", "clustered", "cr2"]
MARKS = {"low": " ▼", "high": " ▲", "ok": ""}


def overall(table: pd.DataFrame) -> str:
    summary = table.groupby(["level", "method"], sort=False).agg(
        cells=("coverage", "size"),
        mean=("coverage", lambda values: f"{values.mean():.1%}"),
        least=("coverage", lambda values: f"{values.min():.1%}"),
        low=("verdict", lambda values: (values == "low").sum()),
        high=("verdict", lambda values: (values == "high").sum()),
    )
    summary = summary.rename(
        index=METHOD_NAMES | {"clustered": "clustered", 0.95: "95%", 0.99: "99%"}
    ).reset_index()
    return page.table(
        summary.set_axis(
            ["Level", "Method", "Cells", "Mean coverage", "Least", "Too low ▼", "Too high ▲"], axis=1
        )
    )


def cells(table: pd.DataFrame, columns: str) -> str:
    """Each method's coverage, but for the paper's two."""
    chosen = table[table["method"].isin(METHODS)]
    return _wide(
        chosen.assign(text=chosen["coverage"].map("{:.2f}".format) + chosen["verdict"].map(MARKS)), columns
    )


def shares(table: pd.DataFrame) -> pd.DataFrame:
    """Our methods' rows, with the median width as a `share` of the rival's."""
    keys = ["setting", "process", "quantity"]
    rival = table[table["method"] == "cr2"].set_index(keys)["width"].rename("rival")
    ours = table[table["method"].isin(METHODS[:-1])].join(rival, on=keys, how="inner")
    return ours.assign(share=ours["width"] / ours["rival"])


def widths(table: pd.DataFrame, columns: str) -> str:
    ours = shares(table).query("quantity != 'a'")
    return _wide(ours.assign(text=ours["share"].map("{:.2f}".format)), columns)


def _wide(table: pd.DataFrame, columns: str) -> str:
    orders = {"quantity": table["quantity"].unique(), "method": METHODS}
    table = table.astype({name: pd.CategoricalDtype(order) for name, order in orders.items()})
    wide = table.pivot(index=list(orders), columns=columns, values="text").sort_index().fillna("")
    return page.table(
        wide.reindex(columns=table[columns].unique()).rename_axis(["Quantity", "Method"]).reset_index()
    )


def ranks(table: pd.DataFrame) -> pd.Series:
    """The χ² p-value of each parameter's ranks, pooled over the table's seeds."""
    counts = table.groupby(["design", "parameter"]).sum().filter(like="bin")
    return pd.Series(chisquare(counts, axis=1).pvalue)


def standing(method: str, quantities: list[str], videos: str) -> str:
    """The range of a method's widths against the rival's on real answers, and its mean coverage."""
    rows = shares(real).query("method == @method and quantity in @quantities")
    rows = rows[rows["setting"].str.endswith(f", {videos} videos")]
    return f"{rows['share'].min():.2f} to {rows['share'].max():.2f} ({rows['coverage'].mean():.1%})"


usual = simulated[simulated["level"] == 0.95]
# A simulated cell has few runs, so the page pools the designs.
by_process = usual.groupby(["quantity", "method", "process"], sort=False, as_index=False)["coverage"].mean()
misspecified = usual.query(
    "method == 'posterior' and process == 'memory' and quantity in ['a', 'e', 'alpha']"
)["coverage"].mean()
headline = pd.DataFrame(
    [
        [name, f"`{method}`", *(standing(method, quantities, videos) for videos in ("30", "100", "300"))]
        for name, method, quantities in [
            ("α and gaps in α", "hierarchical", ["alpha", "gap"]),
            ("α and gaps in α", "posterior", ["alpha", "gap"]),
            ("e", "hierarchical", ["e"]),
            ("e", "posterior", ["e"]),
            ("Accuracy and gains", "clustered", ["accuracy", "gain"]),
        ]
    ],
    columns=["Quantity", "Method", "30 videos", "100 videos", "300 videos"],
)
seeds = "\n".join(
    f"| Seed {seed} | {rows.filter(like='bin').iloc[0].sum()} | {ranks(rows).min():.4f} |"
    for seed, rows in sampler.groupby("seed")
)
separate, pooled = pooling.to_dict("records")
page.write(
    "calibration.md",
    f"""
# Do the intervals hold?

A 95% interval should hold the truth in 95 of 100 studies. This page draws many studies whose truth is known, and counts.
`make calibration` measures everything again, and the tables in [calibration/](calibration) have every cell, with widths
and biases. Each fit has one chain of 250 draws.

The law has two intervals of ours: the default, `hierarchical`, and the model's own, `posterior`. The curve has one,
`clustered`. The rival, `cr2`, is the textbook regression with bias-reduced errors clustered by video and Bell and
McCaffrey's degrees of freedom. It is logistic for the law and linear for the curve, and has no ratio, needed budget or saving.

A cell is one setting and one quantity. ▼ marks coverage that is significantly too low, which at the 95% level means
below 93%. ▲ marks coverage significantly above the level. Both allow for the number of cells.

## Against the rival

On the real answers below, our median width as a share of the rival's, with our mean coverage in brackets:

{page.table(headline)}

- The default's α is narrower than the rival's on LongVideoBench with up to 100 videos, and its e is with 30 videos on both
  sweeps. For α on MLVU, and for anything with 300 videos, it has no advantage.
- `posterior` is the narrowest for α and its gaps, and pays with about two points of coverage. From 100 videos its e can be
  the widest. Where the model is wrong, in the simulated `memory` process below, its a, e and α cover {misspecified:.0%}.
- `clustered` is never narrower than the rival. With few videos it is wider, and covers more.

## On real answers

No simulator is involved. A real sweep's videos are taken as the population, and each of {real["runs"].max()} runs draws
30, 100 or 300 of them with replacement. The truth is the whole sweep's value. A cell averages over the sweep's models,
or over its pairs of them, and its standard error is {real["se"].median():.3f} in the median and at most {real["se"].max():.3f}.
A sweep's cells share their videos, so they are lucky or unlucky together.

{overall(real)}

{cells(real, "setting")}

α is read at the sweep's median distance. `accuracy` is halfway between the two middle budgets, `gain` is from the
least budget to the greatest, and `needed budget` is for an accuracy halfway between a model's worst and best. A pair
whose true curves share no accuracy has no saving.

Median widths, as a share of the rival's:

{widths(real, "setting")}

{page.figure("calibration/coverage.png", "Coverage of 95% intervals", bl.plots.coverage, real)}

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
zero is a false finding. This is the share of {joint["runs"].max()} runs with at least one. A share of 5% has a standard error of {(0.0475 / joint["runs"].max()) ** 0.5:.1%}.

| Design | One by one | `simultaneous=True` |
|---|---|---|
{chr(10).join(f"| {r.setting} | {r.one_by_one:.1%} | {r.jointly:.1%} |" for r in joint.itertuples())}

## On simulated answers

**All answers from here on are simulated.** Each cell has up to {simulated["runs"].max()} runs; those in which a method gave no
interval are left out, and the fewest that remain are {simulated["runs"].min()}. So one cell's standard error is about {(0.0475 / simulated["runs"].max()) ** 0.5:.2f}, and only
means over cells say much.

{overall(simulated)}

Each run fits four configurations. A's own values are judged, with α at 1000 s. Gaps, ratios and savings set A against:

- a different model, whose video and question effects correlate with A's at 0.5;
- its **twin**, with A's effects, a slightly lower α and every answer drawn anew;
- a **near-copy**, which keeps A's answers but for a tenth of the questions. Its intervals are
  [widened on purpose](../docs/method.md#comparisons).

The `logit` process is the model itself, with MLVU's measured scales in the two designs where D = T. `peaked` is the same
with a curve that rises and falls, and `memory` has [no logit law inside](../docs/method.md#simulation). RIVER's design is
the real one (`OpenGVLab/RIVER`) at 13 budgets; with 20 videos, each run draws its own. This is the coverage of 95% intervals,
as a mean over the four designs, with a standard error of about {(0.0475 / 4 / simulated["runs"].max()) ** 0.5:.3f}:

{cells(by_process.assign(verdict="ok"), "process")}

## The sampler

Simulation-based calibration draws parameters from the priors and answers from the model. If the sampler is right, each
true value's rank among the posterior's draws is uniform. A χ² test of that is made for {len(ranks(sampler))} parameters over {sampler["design"].nunique()} designs, so the
threshold for the least p-value is {0.05 / len(ranks(sampler)):.4f}. These are all the runs that were made with this
sampler, besides a small one in the tests:

| Run | Studies on each design | Least p-value |
|---|---|---|
{seeds}
| Pooled | {sampler.groupby(["design", "parameter"]).sum().filter(like="bin").iloc[0].sum()} | {ranks(sampler).min():.4f} |
""",
)
