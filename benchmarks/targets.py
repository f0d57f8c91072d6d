"""bayeslaw against plain PyMC and glmmTMB, side by side: python benchmarks/targets.py DATA

Plain PyMC is `study[name].model`, the same non-centred model and priors, sampled by nutpie's defaults.
"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import nutpie
from common import BAYESLAW, PARAMETERS, command, least_ess, machine, mlvu, river, show, timed

import bayeslaw as bl

SEEDS = (1, 2, 3)
PLAIN_SHORT_RUN = """
import sys, nutpie, bayeslaw as bl
(fit,) = bl.wls(sys.argv[1]).fits.values()
nutpie.sample(nutpie.compile_pymc_model(fit.model), draws=200, tune=200, chains=2, seed=1, progress_bar=False)
"""
# With all eight scales, as in our model, and with the two intercepts alone.
GLMMTMB = """
rows <- read.csv(commandArgs(TRUE)[1])
for (name in c("budget", "distance", "length")) rows[[name]] <- c(scale(log10(rows[[name]]), scale = FALSE))
slopes <- "diag(budget * distance | video) + diag(budget * distance | question)"
for (effects in c(slopes, "(1 | video) + (1 | question)")) {
  model <- as.formula(paste("correct ~ budget * distance + length +", effects))
  cat(system.time(suppressWarnings(glmmTMB::glmmTMB(model, rows, family = binomial)))[["elapsed"]], "")
}
"""


def rates(results: bl.Results) -> tuple[float, float]:
    """Least ESS per second, ours and plain PyMC's, pooled over seeds. Warm-up counts; compiling not."""
    (name,) = results.configs
    compiled = nutpie.compile_pymc_model(bl.wls(results)[name].model, var_names=PARAMETERS)
    ours, plain = [], []
    for seed in SEEDS:
        idata = bl.fit(results, seed=seed, draws=1000, chains=2, progress=False)[name].idata
        ours.append((least_ess(idata), idata["posterior"].attrs["sampling_time"]))
        options = {"draws": 1000, "chains": 2, "seed": seed, "progress_bar": False, "save_warmup": False}
        seconds, idata = timed(partial(nutpie.sample, compiled, **options))
        plain.append((least_ess(idata), seconds))
    for label, runs in (("bayeslaw", ours), ("plain PyMC", plain)):
        print(f"{name}, {label}:", ", ".join(f"{e:.0f} in {s:.1f} s" for e, s in runs), file=sys.stderr)
    return np.divide(*np.sum(ours, axis=0)), np.divide(*np.sum(plain, axis=0))


def refit_seconds(results: bl.Results) -> float:
    """A whole warm `bl.fit`, with the fewest draws that give an ESS of 400; the median over the seeds."""
    found = []
    for seed in SEEDS:
        for draws in (300, 400, 600, 1000):
            seconds, study = timed(partial(bl.fit, results, seed=seed, draws=draws, chains=2, progress=False))
            if least_ess(study[results.configs[0]].idata) >= 400:
                found.append(seconds)
                break
    return float(np.median(found))


def main(data: Path, scratch: Path) -> None:
    def fit(source: Path, *options: str) -> tuple[float, float]:
        shutil.rmtree(scratch / "out", ignore_errors=True)  # or the fits would be reused
        return command(*BAYESLAW, "fit", source, "--out", scratch / "out", *options)

    def best(*words: object) -> float:
        return min(command(*words)[0] for _ in range(5))

    sweep, one = data / "mlvu-frame-sweep.csv", river(data)
    small = one.to_csv(scratch / "one.csv")
    bl.fit(one, draws=10, progress=False)  # fills the compile cache
    print(machine(), "\n")
    show("Measure", "bayeslaw", "Against", "Ratio")
    show(*["---"] * 4)

    to_400 = {}
    for label, results in (("MLVU", mlvu(data)), ("RIVER's design", one)):
        ours, plain = rates(results)
        to_400[label] = 400 / plain
        show(
            f"Least ESS per second, {label}",
            f"{ours:.0f}",
            f"plain PyMC: {plain:.2f}",
            f"{ours / plain:.0f}×",
        )

    def race(measure: str, seconds: float, extra: str, rival: str, theirs: float) -> None:
        show(measure, f"{seconds:.1f} s{extra}", f"{rival}: {theirs:.1f} s", f"{theirs / seconds:.1f}×")

    base = fit(small)
    plain = command(sys.executable, "-c", PLAIN_SHORT_RUN, small)[0]
    race("`fit`, one RIVER-sized configuration", base[0], "", "plain PyMC compiles and draws 2 × 200", plain)
    seconds, peak = fit(sweep)
    race(
        "`fit`, the four MLVU models",
        seconds,
        f", {peak:.1f} GB",
        "plain PyMC to ESS 400 on one",
        to_400["MLVU"],
    )
    again = command(*BAYESLAW, "report", scratch / "out")[0]
    size = (scratch / "out" / "report.html").stat().st_size / 1e6
    race("`report` from that study", again, f", {size:.1f} MB", "its `fit`", seconds)
    seconds, peak = fit(river(data, configs=19).to_csv(scratch / "full.csv"))
    rival = "plain PyMC to ESS 400 on one"
    race("`fit`, 19 RIVER-sized configurations", seconds, f", {peak:.1f} GB", rival, to_400["RIVER's design"])

    refit = refit_seconds(one)
    if shutil.which("Rscript"):
        same, intercepts = map(float, subprocess.check_output(["Rscript", "-e", GLMMTMB, small]).split())
        race("Warm refit of RIVER's design to ESS 400", refit, "", "glmmTMB, the same model", same)
        race("The same refit", refit, "", "glmmTMB, varying intercepts only", intercepts)

    seconds, peak = fit(river(data, copies=10).to_csv(scratch / "ten.csv"))
    growth = f"{seconds / base[0]:.1f}× the time, {peak / base[1]:.1f}× the memory"
    show(
        "`fit`, ten times the rows and videos",
        f"{seconds:.1f} s, {peak:.1f} GB",
        f"{base[0]:.1f} s, {base[1]:.1f} GB",
        growth,
    )
    for measure, words, rival, code in (
        ("`--help`", ["--help"], "bare Python", "pass"),
        (
            "`fit --wls-only`, MLVU",
            ["fit", sweep, "--wls-only", "--out", scratch],
            "importing pandas",
            "import pandas",
        ),
    ):
        ours, floor = best(*BAYESLAW, *words), best(sys.executable, "-c", code)
        show(measure, f"{ours:.2f} s", f"{rival}: {floor:.2f} s", f"+{ours - floor:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
