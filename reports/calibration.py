"""Makes calibration.md: python reports/calibration.py [DATA] [--from-tables]

It resumes if stopped. With --from-tables it only writes the page again, from the two CSV files.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import page
import pandas as pd

import bayeslaw as bl
from bayeslaw.calibration import sbc
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.reading.csvout import write_csv
from bayeslaw.simulation import designs

COVERAGE, SAMPLER = page.HERE / "calibration" / "coverage.csv", page.HERE / "calibration" / "sampler.csv"
SAMPLER_RUNS = 500


def measure() -> None:
    river = bl.datasets.river(page.folder("river"))
    settings = {
        "RIVER, 91 videos": river,
        "RIVER, 20 videos": (river, 20),
        "MLVU-like, 150 videos": "mlvu",
        "LVOmniBench's size": "lvomnibench",
    }
    shapes = {
        "RIVER-like, 6 videos": designs.grid(designs.river(6), (0.04, 0.2, 0.9)),
        "LVOmniBench's size": designs.lvomnibench(),
    }
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        write_csv(bl.calibrate(settings, cache="bayeslaw-calibration/runs", executor=pool), COVERAGE)
        ranks = [
            sbc.calibrate(d, runs=SAMPLER_RUNS, executor=pool).assign(design=name)
            for name, d in shapes.items()
        ]
    write_csv(pd.concat(ranks), SAMPLER)


def grid(rows: pd.DataFrame) -> str:
    """Coverage (median width; median bias), with a row per quantity and a column per process and method."""
    marks = {"low": " ▼", "high": " ▲", "ok": ""}
    cells = [f"{r.coverage:.3f}{marks[r.verdict]} ({r.width:.2f}; {r.bias:+.2f})" for r in rows.itertuples()]
    wide = rows.assign(cell=cells).pivot_table("cell", ["process", "quantity"], "method", "first", sort=False)
    return page.table(wide.rename(columns=METHOD_NAMES).reset_index())


def write() -> None:
    table, sampler = pd.read_csv(COVERAGE), pd.read_csv(SAMPLER)
    overall = table.groupby("method", sort=False).agg(
        cells=("coverage", "size"),
        mean=("coverage", lambda values: f"{values.mean():.3f}"),
        least=("coverage", lambda values: f"{values.min():.3f}"),
        low=("verdict", lambda values: (values == "low").sum()),
        high=("verdict", lambda values: (values == "high").sum()),
    )
    overall = overall.rename(index=METHOD_NAMES).reset_index()
    overall.columns = ["Method", "Cells", "Mean coverage", "Least", "Below 93% ▼", "Above 95% ▲"]
    few = table[table["setting"] == "RIVER, 20 videos"]
    held = few.groupby("method")["coverage"].mean()
    high = table.query("method == 'hierarchical' and verdict == 'high'")["setting"].unique().tolist()
    widths = few.pivot_table("width", "quantity", ["method", "process"], sort=False)
    relative = (widths["hierarchical"] / widths["wls-video"]).map("{:.2f}".format).reset_index()
    settings = "\n\n".join(
        f"### {name}\n\n{grid(rows)}" for name, rows in table.groupby("setting", sort=False)
    )
    ranks = sampler.assign(p=sampler["p"].map("{:.3f}".format))[["design", "parameter", "histogram", "p"]]
    page.write(
        "calibration.md",
        f"""
# Do the intervals hold?

**All answers here are simulated.** `make calibration` makes this page again, and resumes if stopped. The numbers are
in [coverage.csv](calibration/coverage.csv) and [sampler.csv](calibration/sampler.csv).

{page.table(overall)}

A cell is one setting, process and quantity, with {table["runs"].max()} runs and a standard error of about 0.015.
▼ and ▲ mark coverage significantly below 93% or above 95%: one-sided binomial tests at 0.05, divided by the method's
number of cells. Settings in which credible intervals over-cover: {"; ".join(high) or "none"}.

{page.figure("calibration/coverage.png", "Coverage of 95% intervals", bl.plots.coverage, table)}

## Design

Each run fits four configurations, each with one chain of 500 draws. `a`, `e` and α(1000 s) are A's. Gaps and ratios
of α(1000 s) set A against:

- a different model, whose video and question effects correlate with A's at 0.5;
- its **twin**, with A's effects, a slightly lower α and every answer drawn anew;
- a **near-copy**, which keeps A's answers but for a tenth of the questions.

The `logit` process is the model itself; in the two designs with D = T it has the scales measured on MLVU. `memory` has
[no logit law inside](../docs/method.md#simulation). RIVER's design is the real one (`OpenGVLab/RIVER`) at 13 budgets;
with 20 videos, each run draws its own. The other two designs are built in. Each method is judged against its own
large-sample value. Runs in which a method gave no interval are left out of its cell; the fewest that remain are
{table["runs"].min()}.

## Width at 20 videos

The credible interval's median width as a share of the video bootstrap's, by process:

{page.table(relative)}

Over these cells the credible intervals cover {held["hierarchical"]:.1%} and the video bootstrap's {held["wls-video"]:.1%}.
A ratio's upper bound grows without limit as its denominator's interval nears zero, so small differences there make
large ones in its width. A near-copy's interval is [widened on purpose](../docs/method.md#comparisons).

## Every cell

Coverage (median width; median bias). A ratio with no upper bound has infinite width.

{settings}

## The sampler

Simulation-based calibration under the default priors, with {SAMPLER_RUNS} runs a design: each true value's rank among 49
thinned draws, in ten bins, with a χ² test of uniformity. The least of the {len(sampler)} p-values is
{sampler["p"].min():.3f}, against a threshold of {0.05 / len(sampler):.4f} that allows for their number.

{page.table(ranks)}
""",
    )


if __name__ == "__main__":
    if "--from-tables" not in sys.argv:
        measure()
    write()
