"""`bayeslaw compare`"""

from __future__ import annotations

import argparse
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from bayeslaw.cli import common, outputs
from bayeslaw.errors import InputError, NotEstimableError

if TYPE_CHECKING:
    import pandas as pd

    from bayeslaw.study import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_study(parser)
    add = parser.add_argument
    add("a", nargs="?", metavar="A", help="leave out A and B for all pairs and the ranks")
    add("b", nargs="?", metavar="B")
    common.add_distances(parser)
    add("--of", choices=["alpha", "a", "e"], default="alpha", help="what to compare (default: alpha)")
    add("--frames", type=common.positive, metavar="N", help="compare accuracy at this many frames")
    add("--budget", type=common.positive, metavar="B", help="the same, for a fraction or any other unit")
    common.add_adjust(parser)
    add("--rope", type=common.positive, metavar="X", help="also give the probability that the gap is under X")
    add("--simultaneous", action="store_true", help="for all pairs: intervals that hold jointly")
    add("--robustness", action="store_true", help="for A and B: the gap under other analyses too")
    common.add_question(parser)


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.api import load

    at_budget = args.frames or args.budget
    if args.b is None and (args.a or at_budget or args.robustness):
        raise InputError(
            "name two configurations, or for all pairs none, and no --frames, --budget or --robustness"
        )
    if args.b is not None and args.simultaneous:
        raise InputError("--simultaneous is for all pairs; leave out A and B")
    if args.robustness and (at_budget or args.adjust or args.floor):
        raise InputError(
            "--robustness varies the plain comparison of α, so it "
            "takes no --frames, --budget, --adjust or --floor"
        )
    outputs.guard_table(args.csv)
    study = load(args.study)
    return outputs.answered(study, _all_pairs(study, args) if args.b is None else _two(study, args), args.csv)


def _options(args: argparse.Namespace, *more: str) -> dict:
    return {name: getattr(args, name) for name in ("distance", "of", "by", "level", *more)}


def _two(study: Study, args: argparse.Namespace) -> pd.DataFrame:
    """The saving comes first, as the usual claim of a paper. It needs no shared budgets, which α does."""
    import pandas as pd

    from bayeslaw.report import printouts

    tables = []
    if not (args.frames or args.budget) and args.of == "alpha":
        tables.append(study.saving(args.a, args.b, by=args.by, level=args.level))
    try:
        table = study.compare(args.a, args.b, **_options(args, "frames", "budget", "adjust", "floor", "rope"))
    except NotEstimableError as error:
        if not tables:
            raise
        print(printouts.sentences(tables[0]), f"\nα was not compared: {error}.", sep="\n")
        return tables[0]
    print(*map(printouts.sentences, tables), printouts.comparison(table), sep="\n\n")
    if args.robustness:
        tables.append(study.robustness(args.a, args.b, **_options(args)))
        print(f"\n{printouts.robustness(tables[-1])}")
    return pd.concat([table, *tables], ignore_index=True)


def _all_pairs(study: Study, args: argparse.Namespace) -> pd.DataFrame:
    from bayeslaw.report import printouts

    if len(study) < 2:
        raise InputError(f"{args.study} has one configuration, so there is nothing to compare")
    table = study.pairs(
        method=None if args.csv else "trusted", **_options(args, "adjust", "floor", "rope", "simultaneous")
    )
    print(printouts.pairs(table, args.level, args.simultaneous))
    try:
        print(f"\n{printouts.sentences(study.ranks(**_options(args, 'adjust', 'floor')))}")
    except NotEstimableError as error:
        print(f"\nNo ranks: {error}.")
    return table
