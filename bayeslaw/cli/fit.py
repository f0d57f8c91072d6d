"""`bayeslaw fit`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import common, inputs, outputs

_KEPT = ".finished-fits"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_results(parser)
    common.add_out(parser, "bayeslaw-out")
    common.add_distances(parser)
    add = parser.add_argument
    add("--spec", metavar="FILE", help="a TOML file, or: default, intercepts, no-interaction, curved")
    add("--by", metavar="COLUMN", help="fit each value of a column, such as task, separately")
    add("--draws", type=int, metavar="N", help="per chain (default: 500, with longer chains if needed)")
    add("--chains", type=int, default=4, metavar="N", help="default: 4")
    add("--distance-edges", type=common.positive, nargs="+", metavar="S", help="between the paper's tiers")
    add("--length-edges", type=common.positive, nargs="+", metavar="S", help="between its length buckets")
    add("--wls-only", action="store_true", help="the paper's estimator alone; writes estimates.csv only")


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.api import fit, wls
    from bayeslaw.core.files import writable

    results = inputs.read_results(args)
    options = {name: getattr(args, name) for name in ("seed", "spec", "by", "distance_edges", "length_edges")}
    if args.wls_only:
        return outputs.finish(wls(results, **options), args.out, args.distance)

    from bayeslaw.fits.cache import Cache

    writable(args.out)
    cache = Cache(args.out / _KEPT, [args.out / "study.nc"])
    study = fit(results, draws=args.draws, chains=args.chains, executor=executor, cache=cache, **options)
    study.fitter.executor = executor  # still open, so the report's refits can use it
    if study.fitter.reused:
        print(f"Reused {study.fitter.reused} of {len(study)} fits from {args.out}\n")
    status = outputs.finish(study, args.out, args.distance)
    cache.clear()  # study.nc now holds them all
    return status
