"""The speed targets, side by side with an earlier release: python benchmarks/targets.py DATA OLD [PART ...]

OLD is a checkout of commit ccc7106. All parts together take about a quarter of an hour on two cores.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import nutpie
import pandas as pd
from common import PARAMETERS, command, least_ess, machine, river, show, timed

import bayeslaw as bl

CHAINS, OUR_DRAWS = 2, 2000
PLAIN_WORK = 2e7  # draws a chain times rows: about 20 s, and an ESS of 50 or more
REPEATS = 3  # of each command, taking turns with the other release; the median counts
# How many times faster the whole command should be, and the most megabytes for its study.
GOALS = {
    "longvideobench-search.parquet": (2, 25),
    "longvideobench-selectors.parquet": (5, 5),
    "mlvu-frame-sweep.csv": (1.25, 10),
}
LIMITED = 'ulimit -v 8000000 && exec "$@"'


class Targets:
    def __init__(self, data: Path, old: Path, scratch: Path) -> None:
        self.data, self.scratch, self.out = data, scratch, scratch / "out"
        self.sweep, self.small = data / "mlvu-frame-sweep.csv", scratch / "small.csv"
        bl.simulate().results.to_csv(self.small)
        self.python = {
            name: ["env", f"PYTHONPATH={root.resolve()}", sys.executable, "-P"]
            for name, root in (("new", Path(__file__).parents[1]), ("old", old))
        }
        for release in self.python:  # fills the caches of compiled code
            self._fit(release, self.small, "--draws", 50)

    def _fit(self, release: str, *words: object, before: tuple[str, ...] = ()) -> tuple[float, float]:
        shutil.rmtree(self.out, ignore_errors=True)  # or the fits would be reused
        return command(*before, *self.python[release], "-m", "bayeslaw", "fit", *words, "--out", self.out)

    def _megabytes(self, name: str) -> float:
        return (self.out / name).stat().st_size / 1e6

    def fit(self) -> None:
        for name, (faster, largest) in GOALS.items():
            runs = [
                [
                    (*self._fit(release, self.data / name), self._megabytes("study.nc"))
                    for release in ("new", "old")
                ]
                for _ in range(REPEATS)
            ]
            (new, peak, size), (old, old_peak, old_size) = np.median(runs, axis=0)
            ours, theirs = f"{new:.1f} s, {peak:.2f} GB", f"ccc7106: {old:.1f} s, {old_peak:.2f} GB"
            show(f"`fit {name}`", ours, theirs, f"{old / new:.2f}×", f"{faster}×")
            ours, theirs = f"{size:.1f} MB", f"ccc7106: {old_size:.0f} MB"
            show("Its `study.nc`", ours, theirs, f"{old_size / size:.1f}×", f"{largest} MB")

    def _sweeps(self) -> Iterator[tuple[str, pd.DataFrame, int]]:
        mlvu, selectors = (
            bl.read(path).table for path in (self.sweep, self.data / "longvideobench-distance.csv")
        )
        for table in (mlvu, selectors):
            yield from ((str(name), rows, 200) for name, rows in table.groupby("config"))
        yield (
            "InternVL3.5-8B at 16 and 32 frames",
            mlvu.query("config == 'InternVL3.5-8B' and budget <= 32"),
            200,
        )
        yield "RIVER's design, simulated", river(self.data).table, 1000

    def ess(self) -> None:
        """Plain PyMC is `study[name].model` under nutpie's defaults. Warm-up counts; compiling does not."""
        bl.fit(self.small, draws=10, progress=False)  # loads the compiled kernel
        for label, rows, goal in self._sweeps():
            results = bl.Results(rows.reset_index(drop=True))
            (fit,) = bl.fit(results, draws=OUR_DRAWS, chains=CHAINS, progress=False).fits.values()
            ours = least_ess(fit.idata) / fit.idata["posterior"].attrs["sampling_time"]
            compiled = nutpie.compile_pymc_model(fit.model, var_names=PARAMETERS)
            options = {"chains": CHAINS, "seed": 1, "progress_bar": False, "save_warmup": False}
            draws = min(int(PLAIN_WORK / len(rows)), 5000)
            seconds, plain = timed(partial(nutpie.sample, compiled, draws=draws, **options))
            ess = least_ess(plain)
            theirs = f"plain PyMC: {ess / seconds:.2f} ({ess:.0f} in {seconds:.0f} s)"
            show(
                f"Least ESS per second, {label}",
                f"{ours:,.0f}",
                theirs,
                f"{ours * seconds / ess:,.0f}×",
                f"{goal:,}×",
            )

    def questions(self) -> None:
        """The first question about the curve builds the table of runs, which later ones share."""
        pairs = {
            "mlvu-frame-sweep.csv": ("InternVL3.5-8B", "Qwen2.5-VL-7B", "50 ms"),
            "longvideobench-search.parquet": ("alpha0.9_sup2.0_temporal", "aks", "1 s"),
        }
        for name, (a, b, goal) in pairs.items():
            command(
                *self.python["new"], "-m", "bayeslaw", "fit", self.data / name, "--out", self.scratch / name
            )
            study = bl.load(self.scratch / name)
            asked = {question: getattr(study, question) for question in ("accuracy", "gain", "best")}
            asked |= {
                question: partial(getattr(study, question), a, b)
                for question in ("match", "crossing", "saving")
            }
            asked |= {
                question: partial(getattr(study, question), frames=16) for question in ("ranks", "pairs")
            }
            asked["leaderboard"] = partial(study.leaderboard, frames=16, baseline=b)
            for question, ask in asked.items():
                show(f"`{question}` on {name}", f"{1000 * timed(ask)[0]:.0f} ms", "", "", goal)

    def report(self) -> None:
        seconds = {}
        for count in (10, 100):
            processes = {f"simulated-{k + 1}": bl.Logit(a=1.2 - 0.005 * k) for k in range(count)}
            design = bl.simulate(processes, "lvomnibench").results
            study = bl.fit(design, draws=50, chains=2, progress=False)
            self.out.mkdir(exist_ok=True)
            seconds[count] = timed(partial(study.report, self.out / "report.html"))[0]
        ours = f"{seconds[100]:.1f} s, {self._megabytes('report.html'):.1f} MB"
        ratio = f"{seconds[100] / seconds[10]:.1f}× the time"
        show(
            "The report for 100 simulated configurations",
            ours,
            f"for 10: {seconds[10]:.1f} s",
            ratio,
            "10×; 10 MB",
        )

    def large(self) -> None:
        rng, count = np.random.default_rng(0), 200_000
        question, frames = np.arange(count).repeat(4), np.tile([8, 16, 32, 64], count)
        intercept, slope, length = rng.normal([1, 1, 6], [4, 2, 1], (count, 3)).T
        logits = intercept[question] + slope[question] * np.log10(frames / 22)
        rows = {
            "video": question // 2,
            "question": question,
            "frames": frames,
            "length": np.exp(length)[question // 2],
        }
        table = pd.DataFrame(rows).assign(
            model="simulated", correct=(logits > rng.logistic(size=len(logits))) * 1
        )
        table.to_csv(self.scratch / "large.csv", index=False)
        seconds, peak = self._fit("new", self.scratch / "large.csv", before=("sh", "-c", LIMITED, "sh"))
        show(
            "`fit`, 200,000 simulated questions",
            f"{seconds:.0f} s, {peak:.1f} GB",
            "`ulimit -v` of 8 GB",
            "",
            "finishes",
        )


if __name__ == "__main__":
    parts = [name for name in vars(Targets) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("old", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts, help="default: all")
    given = parser.parse_args()
    if not (given.old / "bayeslaw").is_dir():
        parser.error(f"{given.old} is not a checkout of bayeslaw")
    print(machine(), "\n")
    show("Measure", "bayeslaw", "Against", "Ratio", "Goal")
    show(*["---"] * 5)
    with tempfile.TemporaryDirectory() as folder:
        targets = Targets(given.data, given.old, Path(folder))
        for part in given.parts or parts:
            getattr(targets, part)()
