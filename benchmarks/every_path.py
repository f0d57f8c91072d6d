"""Seconds for every public function and command at four sizes: python benchmarks/every_path.py DATA

Functions are timed in this order in one warm process, so a later one can use what an earlier one worked out.
"Cold" commands start with an empty compile cache.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from common import BAYESLAW, command, machine, river, show, timed

import bayeslaw as bl


def functions(source: Path, scratch: Path) -> dict[str, float]:
    seconds = {}
    seconds["`read`"], results = timed(partial(bl.read, source))
    seconds["`fit`"], study = timed(partial(bl.fit, results, progress=False))
    a, b = study.configs[0], study.configs[min(1, len(study) - 1)]
    budget = study[a].form.ranges["budget"][0]
    calls = {
        "audit": partial(bl.audit, results),
        "wls": partial(bl.wls, results),
        "simulate": partial(bl.simulate, design=results),
        "accuracy": study.accuracy,
        "summary": study.summary,
        "compare": partial(study.compare, a, b),
        "compare(budget=)": partial(study.compare, a, b, **{"frames" if budget > 1 else "budget": budget}),
        **({"pairs": study.pairs, "ranks": study.ranks} if len(study) > 1 else {}),
        "gain": study.gain,
        "budget_for": partial(study.budget_for, 0.6),
        "match": partial(study.match, a, b),
        "crossing": partial(study.crossing, a, b),
        "best": study.best,
        "leaderboard": partial(study.leaderboard, baseline=a),
        "saving": partial(study.saving, a, b),
        "summary(floor=)": partial(study.summary, floor=0.2),
        "robustness": partial(study.robustness, a, b),
        "draws": study.draws,
        **({"subgroups": partial(study.subgroups, "task")} if "task" in results.table else {}),
        "paper": study.paper,
        "variance_shares": study.variance_shares,
        "effects": partial(study.effects, a, "question"),
        "posterior_predictive": study[a].posterior_predictive,
        "prior_predictive": study[a].prior_predictive,
        "log_likelihood(400)": partial(study[a].log_likelihood, 400),
        "compare_specs, one configuration": partial(study.compare_specs, ["intercepts"], a),
        "plan": partial(bl.plan, pilot=study, config=a),
        "report": partial(study.report, scratch / "report.html"),
        "save": partial(study.save, scratch / "study.nc"),
        "load": partial(bl.load, scratch / "study.nc"),
    }
    seconds |= {f"`{name}`": timed(call)[0] for name, call in calls.items()}
    commands = {
        "inspect": [source],
        "fit --wls-only": [source, "--out", scratch / "wls"],
        "compare": [scratch, a, b],
        "best": [scratch],
    }
    return seconds | {
        f"`bayeslaw {n}`": command(*BAYESLAW, *n.split(), *words)[0] for n, words in commands.items()
    }


def main(data: Path, scratch: Path) -> None:
    smallest = bl.simulate({"A": bl.Logit(), "B": bl.Memory()}, "lvomnibench").results.to_csv(
        scratch / "small.csv"
    )
    sources = {
        "2 × 300 rows": smallest,
        "MLVU, 4 models": data / "mlvu-frame-sweep.csv",
        "19 × 19,344 rows": river(data, configs=19).to_csv(scratch / "full.csv"),
        "193,440 rows": river(data, copies=10).to_csv(scratch / "ten.csv"),
    }
    bl.fit(smallest, progress=False).report(scratch / "report.html")  # imports, and fills the caches
    columns = [functions(source, scratch) for source in sources.values()]
    print(machine(), "\n")
    show("Seconds", *sources)
    show(*["---"] * 5)
    for name in max(columns, key=len):
        show(name, *(f"{column[name]:.2f}" if name in column else "" for column in columns))
    print()
    for state in ("cold", "warm"):
        line = [*BAYESLAW, "fit", smallest, "--out", scratch / state]
        seconds, _ = command(*line, environment={"NUMBA_CACHE_DIR": str(scratch / "numba")})
        print(f"`bayeslaw fit` on 2 × 300 rows, {state}: {seconds:.1f} s")
    for words in (["demo"], ["plan"], ["calibrate", "lvomnibench", "--runs", "5"]):
        seconds, _ = command(*BAYESLAW, *words, "--out", scratch / words[0])
        print(f"`bayeslaw {' '.join(words)}`: {seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
