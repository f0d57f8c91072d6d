"""`bayeslaw fit`, and `bayeslaw demo`, which fits simulated answers."""

import os
import shutil
from argparse import Namespace
from pathlib import Path

from bayeslaw import api
from bayeslaw.analysis.scope import lens
from bayeslaw.cli import inputs, outputs
from bayeslaw.cli.arguments import given
from bayeslaw.core import law
from bayeslaw.core.csvout import write_csv
from bayeslaw.core.files import together
from bayeslaw.core.table import wrapped
from bayeslaw.errors import InputError
from bayeslaw.reading.sources import expand, files
from bayeslaw.report import terminal
from bayeslaw.report.selection import check_baseline
from bayeslaw.storage.extension import gather
from bayeslaw.storage.folder import ESTIMATES, FINISHED_FITS, REPORT, STUDY, keep_earlier
from bayeslaw.study import Study

_OWN_HEADER = b"config,method,quantity,"  # how the estimates that `fit` writes begin


def fit(args: Namespace) -> int:
    options = given(args, "seed", "spec", "by", "distance_edges", "length_edges", "executor")
    if (sampling := given(args, "draws", "chains")) and args.wls_only:
        raise InputError(f"--{next(iter(sampling))} sets the sampler, which --wls-only does not run")
    gathered = gather(inputs.sources(args), **inputs.options(args))
    # A wrong option is refused before the fit, not after it.
    lens(gathered.results.table, args.adjust, args.floor)
    check_baseline(args.baseline, gathered.results.configs, gathered.results.table["unit"])
    targets = [args.out / ESTIMATES] if args.wls_only else [args.out / ESTIMATES, args.out / REPORT]
    outputs.guard(targets, [*_read_files(args), *(args.annotations or ()), args.spec])
    with outputs.locked(args.out):
        if args.wls_only:
            return _finish(api.wls(gathered, **options), args)

        from bayeslaw.storage.cache import Cache  # loads xarray

        cache = Cache(args.out / FINISHED_FITS, args.out / STUDY)
        study = api.fit(gathered, cache=cache, **options, **sampling)
        if study.fitter.reused:
            print(f"Reused {study.fitter.reused} of {len(study)} fits\n")
        status = _finish(study, args)
        shutil.rmtree(cache.folder, ignore_errors=True)  # study.nc now holds them all
    return status


def demo(args: Namespace) -> int:
    from bayeslaw import Logit, simulate  # loads SciPy

    processes = {
        "simulated-streaming": Logit(a=1.9, e=-0.2, beta=-0.3, accuracy=0.42),
        "simulated-fading": Logit(a=1.5, e=-0.45, beta=-0.6, accuracy=0.5),
        "simulated-steady": Logit(a=0.4, e=-0.07, beta=-0.2, accuracy=0.46),
    }
    simulation = simulate(processes, seed=args.seed)
    shown = Namespace(out=args.out, distance=[23.0, 1000.0], adjust=None, floor=None, baseline=None)
    with outputs.locked(args.out), together():
        simulation.results.to_csv(args.out / "simulated-results.csv")
        study = api.fit(simulation.results, seed=args.seed)
        status = _finish(study, shown)
    truths = law.alpha(simulation.truth.to_numpy(), 1000)
    known = ", ".join(f"{name} {truth:.2f}" for name, truth in zip(processes, truths, strict=True))
    print(f"\nTrue α(1000 s): {known}")
    compared = study.compare("simulated-streaming", "simulated-steady", 1000, method="trusted")
    print(wrapped(compared.query("quantity == 'ratio'")["sentence"].item()))
    return status


def _finish(study: Study, args: Namespace) -> int:
    """Print a study, and write all of its files or none into a locked folder. Returns the exit status."""
    out, estimates = args.out, study.summary(args.distance, adjust=args.adjust, floor=args.floor)
    summary = terminal.summary(study, args.distance, args.adjust, args.floor, args.baseline)
    print(terminal.text(summary), flush=True)
    if not study.settings.hierarchical:
        print(f"\nWrote {write_csv(estimates, out / ESTIMATES)}")
        if (out / STUDY).exists():
            print(f"{STUDY} and {REPORT} there are from an earlier fit.")
        return 0
    with together():
        kept = keep_earlier(out, study)
        write_csv(estimates, out / ESTIMATES)
        study.report(out / REPORT, args.distance, baseline=args.baseline)
        study.save(out / STUDY)
    print(terminal.checked(study))
    print(f"Wrote {out / ESTIMATES}, {out / REPORT}, {out / STUDY}")
    if kept:
        print(kept)
    return outputs.status(study.fits.values())


def _read_files(args: Namespace) -> list[Path]:
    """The files of results. A folder of them may also hold the estimates of an earlier fit."""

    def ours(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(_OWN_HEADER)) == _OWN_HEADER

    patterns = (Path(os.path.expanduser(inputs.named_path(text)[1])) for text in args.results)  # noqa: PTH111
    named = [path for pattern in patterns for path in expand(pattern) if path.exists()]
    return [path for source in named for path in files(source) if not (path.name == ESTIMATES and ours(path))]
