"""`bayeslaw fit`, and `bayeslaw inspect`, which shows what it would fit."""

import argparse
import os
import shutil
from concurrent.futures import Executor
from pathlib import Path

from bayeslaw.cli import common, inputs, outputs
from bayeslaw.errors import InputError

_OWN_HEADER = b"config,method,quantity,"  # how the estimates that `fit` writes begin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_results(parser)
    common.add_out(parser, "bayeslaw-out")
    parser.set_defaults(seed=None)  # a study that is extended keeps its own
    common.add_distances(parser)
    common.add_adjust(parser)
    common.add_baseline(parser)
    add = parser.add_argument
    shipped = "straight, curved, no-interaction"
    add("--spec", metavar="FILE", help=f"a TOML file, or a shipped one such as: {shipped}")
    add("--by", metavar="COLUMN", help="fit each value of a column, such as task, separately")
    add("--draws", type=int, metavar="N", help="per chain (default: 250, with longer chains if needed)")
    add("--chains", type=int, metavar="N", help="default: 4")
    add("--distance-edges", type=common.positive, nargs="+", metavar="S", help="between the paper's tiers")
    add("--length-edges", type=common.positive, nargs="+", metavar="S", help="between its length buckets")
    add("--wls-only", action="store_true", help="the paper's estimator alone; writes estimates.csv only")


def inspect(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.design.audit import audit

    print(audit(inputs.read_results(args)))
    return 0


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.analysis.scope import lens
    from bayeslaw.api import fit, wls
    from bayeslaw.report.selection import check_baseline
    from bayeslaw.storage.extension import gather
    from bayeslaw.storage.folder import ESTIMATES, FINISHED_FITS, REPORT, STUDY

    options = {name: getattr(args, name) for name in ("seed", "spec", "by", "distance_edges", "length_edges")}
    sampling = {name: value for name in ("draws", "chains") if (value := getattr(args, name)) is not None}
    if args.wls_only and sampling:
        raise InputError(f"--{next(iter(sampling))} sets the sampler, which --wls-only does not run")
    gathered = gather(inputs.sources(args), **inputs.options(args))
    # A wrong option is refused before the fit, not after it.
    lens(gathered.results.table, args.adjust, args.floor)
    check_baseline(args.baseline, gathered.results.configs, gathered.results.table["unit"])
    printed = (args.distance, args.adjust, args.floor, args.baseline)
    targets = [args.out / ESTIMATES] if args.wls_only else [args.out / ESTIMATES, args.out / REPORT]
    outputs.guard(targets, [*_read_files(args), *(args.annotations or ()), args.spec])
    with outputs.locked(args.out):
        if args.wls_only:
            return outputs.finish(wls(gathered, executor=executor, **options), args.out, *printed)

        from bayeslaw.storage.cache import Cache

        cache = Cache(args.out / FINISHED_FITS, args.out / STUDY)
        study = fit(gathered, executor=executor, cache=cache, **options, **sampling)
        if study.fitter.reused:
            print(f"Reused {study.fitter.reused} of {len(study)} fits\n")
        status = outputs.finish(study, args.out, *printed)
        shutil.rmtree(cache.folder, ignore_errors=True)  # study.nc now holds them all
    return status


def _read_files(args: argparse.Namespace) -> list[Path]:
    """The files of results. A folder of them may also hold the estimates of an earlier fit."""
    from bayeslaw.reading.sources import expand, files
    from bayeslaw.storage.folder import ESTIMATES

    def ours(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(_OWN_HEADER)) == _OWN_HEADER

    patterns = (Path(os.path.expanduser(inputs.named_path(given)[1])) for given in args.results)  # noqa: PTH111
    named = [path for pattern in patterns for path in expand(pattern) if path.exists()]
    return [path for source in named for path in files(source) if not (path.name == ESTIMATES and ours(path))]
