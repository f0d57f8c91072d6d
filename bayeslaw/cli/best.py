"""`bayeslaw best`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import common, outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_study(parser)
    add = parser.add_argument
    add("configs", nargs="*", metavar="CONFIG", help="default: all")
    add(
        "--within",
        type=float,
        default=0.01,
        metavar="X",
        help="the accuracy that you would give up for a cheaper budget (default: 0.01, one point)",
    )
    add(
        "--distance",
        type=common.positive,
        action="append",
        metavar="D",
        help="at this distance in seconds (default: over all questions)",
    )
    common.add_question(parser)


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.analysis.budgets import best
    from bayeslaw.analysis.result import results
    from bayeslaw.api import load
    from bayeslaw.report import terminal

    outputs.guard_table(args.csv)
    study = load(args.study)
    rows = results(
        best, study, args.configs or None, args.within, distance=args.distance, by=args.by, level=args.level
    )
    print(terminal.text(terminal.best(study, rows, args.within, args.level)))
    return outputs.answered(study, rows, args.csv)
