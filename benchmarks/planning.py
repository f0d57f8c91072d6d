"""Set the widths that `bayeslaw.plan` predicts beside those of full fits. The target is within 15%.

Simulated rows give the mean width over several simulated studies of the planned design. Real rows take each
MLVU fit as its own pilot, or a pilot of 150 of its videos.
"""

import argparse
from collections.abc import Iterator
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


def widths(study: bl.Study, distance: float) -> pd.Series:
    rows = study.summary(distance).query("method == 'hierarchical' and quantity == 'alpha'")
    return (rows["upper"] - rows["lower"]).set_axis(rows["config"])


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
        "fits": len(found),
        "predicted": plan.table["width"].item(),
        "fitted": found.mean(),
        "± se": found.sem(),
    }


def real(path: Path) -> Iterator[dict[str, Any]]:
    table = bl.read(path).table
    study = bl.fit(table, progress=False)  # one fit each, so more draws: 500 leave a width 4% noisy
    videos = table["video"].unique()
    chosen = np.random.default_rng(0).choice(videos, PILOT_VIDEOS, replace=False)
    pilots = {
        "own pilot": study,
        f"pilot of {PILOT_VIDEOS}": bl.fit(table[table["video"].isin(chosen)], **SAMPLER),
    }
    items = table[["video", "question", "length"]].drop_duplicates()
    for kind, pilot in pilots.items():
        for config, width in widths(study, 500).items():
            frames = study[config].answers["budget"].unique()
            design = {"videos": len(videos), "questions": 1000, "frames": frames}
            plan = bl.plan(items, pilot=pilot, config=config, distance=500, **design)
            yield {
                "case": f"MLVU, real {config}, {kind}",
                "videos": len(videos),
                "budgets": len(frames),
                "draws": 1,
                "fits": 1,
                "predicted": plan.table["width"].item(),
                "fitted": width,
                "factor": plan.pilot_factor,
            }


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
    print("| Case | Videos | Budgets | Draws | Fits | Predicted | Fitted | Error |\n" + "|---" * 8 + "|")
    errors = []
    for row in cases(data):
        errors.append(row["predicted"] / row["fitted"] - 1)
        fitted = f"{row['fitted']:.3f}" + (f" ± {row['± se']:.3f}" if "± se" in row else "")
        predicted = f"{row['predicted']:.3f}" + (f" ×÷ {row['factor']:.2f}" if "factor" in row else "")
        cells = [*list(row.values())[:5], predicted, fitted, f"{errors[-1]:+.0%}"]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    return int(np.abs(errors).max() > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
