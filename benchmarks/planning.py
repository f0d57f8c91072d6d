"""Set the widths that `bayeslaw.plan` predicts beside those of full fits. The target is within 15%.

Simulated rows give the mean width over several simulated studies of the planned design. Real rows plan a
design on MLVU, take the real answers to its run sheet, and fit them. Leads are planned on LongVideoBench,
and their power is counted in resamples of its videos.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bayeslaw as bl
from bayeslaw.reading.annotations import read_annotations
from bayeslaw.simulation import designs

TARGET = 0.15
THREE, THIRTEEN, FRAMES = (0.03, 0.15, 0.9), designs.RIVER_BUDGETS, (16, 32, 64, 128)
SAMPLER = {"draws": 250, "chains": 2, "progress": False}
PILOT_VIDEOS = 150
# Videos and questions a video. One fit's width is noisy, so each design is drawn with several seeds.
REAL_DESIGNS, SEEDS = ((150, 1000), (500, 1), (1122, 1000)), 4


def widths(study: bl.Study, distance: float) -> pd.Series:
    rows = study.summary(distance).query("method == 'hierarchical' and quantity == 'alpha'")
    return (rows["upper"] - rows["lower"]).set_axis(rows["config"])


def gain_width(rows: pd.DataFrame) -> float:
    """The 95% width, in points, of the gain from the least budget to the greatest, clustered by video."""
    wide = rows.pivot_table("correct", ["video", "question"], "budget")
    gain = wide.iloc[:, -1] - wide.iloc[:, 0]
    return 2 * 196 * np.sqrt(((gain - gain.mean()).groupby("video").sum() ** 2).sum()) / len(gain)


def simulated(
    name: str, items: pd.DataFrame, process: Any, budgets: tuple, draws: int, distance: float, studies: int
) -> dict[str, Any]:
    design = {"frames" if budgets[-1] > 1 else "budgets": budgets, "draws": draws, "strategy": "random"}
    videos = items["video"].nunique()
    plan = bl.plan(items, assume=process, distance=distance, videos=videos, questions=1000, **design)
    rows = designs.grid(items, budgets).assign(trials=draws)
    results = bl.simulate({f"run {n}": process for n in range(studies)}, rows, shared=0).results
    found = widths(bl.fit(results, **SAMPLER), distance).dropna()
    return {
        "case": f"{name}, simulated {type(process).__name__}",
        "videos": videos,
        "budgets": len(budgets),
        "draws": draws,
        "α": (plan.table["width"].item(), found.mean()),
    }


def real(path: Path) -> Iterator[dict[str, Any]]:
    table = bl.read(path).table
    items = table[["video", "question", "task", "length"]].drop_duplicates()
    few = np.random.default_rng(0).choice(items["video"].unique(), PILOT_VIDEOS, replace=False)
    pilots = {
        "own pilot": (bl.fit(table, progress=False), REAL_DESIGNS),
        f"pilot of {PILOT_VIDEOS}": (
            bl.fit(table[table["video"].isin(few)], progress=False),
            REAL_DESIGNS[-1:],
        ),
    }
    for kind, (pilot, sizes) in pilots.items():
        for (config, answers), (videos, most) in product(table.groupby("config"), sizes):
            design = {"videos": videos, "questions": most, "frames": answers["budget"].unique()}
            found = []
            for seed in range(SEEDS if videos < items["video"].nunique() else 1):
                plan = bl.plan(items, pilot=pilot, config=config, distance=500, seed=seed, **design)
                rows = answers.merge(plan.run_sheet(design=0)[["video", "question"]].drop_duplicates())
                fitted, predicted = widths(bl.fit(rows, progress=False), 500).item(), plan.table.iloc[0]
                found.append((predicted["width"], fitted, predicted["gain_width"], gain_width(rows)))
            means = np.mean(found, axis=0)
            yield {
                "case": f"MLVU, real {config}, {kind}",
                "videos": f"{videos}, one question each" if most == 1 else videos,
                "budgets": len(design["frames"]),
                "draws": 1,
                "α": means[:2],
                "gain": means[2:],
            }


def leads(path: Path, runs: int = 2000) -> pd.DataFrame:
    """The power of plans for 80%, for 20 pairs of selectors that truly differ by two points or more."""
    table, rng = pd.read_parquet(path).query("frames == 16"), np.random.default_rng(0)
    wide, everyone, powers = table.pivot_table("correct", ["video", "question"], "model"), bl.wls(table), []
    apart = [(a, b) for a, b in product(wide, wide) if wide[b].mean() - wide[a].mean() >= 0.02]
    for baseline, rival in rng.choice(apart, 20, replace=False).tolist():
        pair, gaps = table[table["model"].isin([baseline, rival])], wide[rival] - wide[baseline]
        few = rng.choice(table["video"].unique(), PILOT_VIDEOS, replace=False)
        by_video = gaps.groupby("video").agg(["sum", "size"]).to_numpy()
        for name, pilot in {
            "The pair": bl.wls(pair),
            f"The pair on {PILOT_VIDEOS} videos": bl.wls(pair[pair["video"].isin(few)]),
            "All 36 selectors": everyone,
        }.items():
            lead, items = 100 * gaps.mean(), wide.index.to_frame(index=False)
            design = bl.plan(
                items, pilot=pilot, config=baseline, frames=16, lead=lead, questions=3
            ).recommended
            sums, sizes = by_video[rng.integers(len(by_video), size=(runs, design["videos"]))].T
            gap = sums.sum(axis=0) / sizes.sum(axis=0)
            error = np.sqrt(((sums - gap * sizes) ** 2).sum(axis=0)) / sizes.sum(axis=0)
            powers.append({"pilot": name, "power": np.mean(np.abs(gap) > 1.96 * error)})
    return pd.DataFrame(powers).groupby("pilot", sort=False)["power"].agg(["size", "mean", "min", "max"])


def cases(data: Path) -> Iterator[dict[str, Any]]:
    river = read_annotations(data / "river" / "Retro-Memory.json")
    small = river[
        river["video"].isin(np.random.default_rng(0).choice(river["video"].unique(), 20, replace=False))
    ]
    # Scales like those of the real MLVU fits, where most questions are always right or always wrong.
    uneven = bl.Logit(0.4, -0.4, 0, accuracy=0.6, sd_video=(1.2, 0.8, 0, 0), sd_question=(5, 2.3, 0, 0))
    for process in (bl.Logit(), bl.Memory()):
        yield simulated("RIVER", river, process, THIRTEEN, 1, 1000, 12)
        yield simulated("RIVER", river, process, THREE, 1, 1000, 12)
        yield simulated("RIVER", river, process, THREE, 4, 1000, 12)
        yield simulated("RIVER", small, process, THIRTEEN, 1, 1000, 40)
        yield simulated("RIVER", small, process, THREE, 1, 1000, 40)
    for videos, studies in ((20, 40), (150, 16), (1000, 6)):
        items = designs.mlvu(videos)[["video", "question", "length"]].drop_duplicates()
        for process in (uneven, bl.Memory()):
            yield simulated("MLVU-like", items, process, FRAMES, 1, 500, studies)
    yield from real(data / "mlvu-frame-sweep.csv")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    data = parser.parse_args().data
    if not data.is_dir():
        print(f"skipped: {data} is absent")
        return 0
    print(leads(data / "longvideobench-selectors.parquet").round(2), end="\n\n")
    headings = ["Case", "Videos", "Budgets", "Draws", "α: predicted, fitted", "Gain: predicted, observed"]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    errors = []
    for row in cases(data):
        cells = [str(row[name]) for name in ("case", "videos", "budgets", "draws")]
        for name, digits in (("α", 3), ("gain", 1)):
            if name not in row:
                cells.append("")
                continue
            predicted, found = row[name]
            errors.append(predicted / found - 1)
            cells.append(f"{predicted:.{digits}f}, {found:.{digits}f} ({errors[-1]:+.0%})")
        print(f"| {' | '.join(cells)} |", flush=True)
    return int(np.abs(errors).max() > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
