"""The arguments of the commands that take a saved study: `best`, `leaderboard`, `compare` and `report`."""

import argparse
from concurrent.futures import Executor
from pathlib import Path

from bayeslaw.cli import common


def add_best(parser: argparse.ArgumentParser) -> None:
    _add_study(parser)
    add = parser.add_argument
    add("configs", nargs="*", metavar="CONFIG", help="default: all")
    within = "the accuracy that you would give up for a cheaper budget (default: 0.01, one point)"
    add("--within", type=float, default=0.01, metavar="X", help=within)
    common.add_distances(parser, "at this distance in seconds (default: over all questions)")
    _add_question(parser)


def add_leaderboard(parser: argparse.ArgumentParser) -> None:
    _add_study(parser)
    _add_budget(parser, "rank at this many frames (default: the budget that most were run at)")
    common.add_baseline(parser)
    _add_question(parser)


def add_compare(parser: argparse.ArgumentParser) -> None:
    _add_study(parser)
    add = parser.add_argument
    add("a", nargs="?", metavar="A", help="leave out A and B for all pairs and the ranks")
    add("b", nargs="?", metavar="B")
    common.add_distances(parser)
    add("--of", choices=["alpha", "a", "e"], default="alpha", help="what to compare (default: alpha)")
    _add_budget(parser, "compare accuracy at this many frames")
    common.add_adjust(parser)
    add("--rope", type=common.positive, metavar="X", help="also give the probability that the gap is under X")
    add("--simultaneous", action="store_true", help="for all pairs: intervals that hold jointly")
    add("--robustness", action="store_true", help="for A and B: the gap under other analyses too")
    _add_question(parser)


def add_report(parser: argparse.ArgumentParser) -> None:
    _add_study(parser)
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: report.html beside the study")
    common.add_distances(parser)
    common.add_baseline(parser)


def _add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY", help="a study.nc, or the folder that holds it")


def _add_budget(parser: argparse.ArgumentParser, purpose: str) -> None:
    add = parser.add_argument
    add("--frames", type=common.positive, metavar="N", help=purpose)
    add("--budget", type=common.positive, metavar="B", help="the same, for a fraction or any other unit")


def _add_question(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--by", metavar="COLUMN", help="answer within each value of a column, such as task")
    add("--level", type=float, default=0.95, metavar="P", help="of the intervals (default: 0.95)")
    add("--csv", metavar="FILE", help="also write the table here")


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.cli import answers

    return answers.report(args) if args.command == "report" else answers.answer(args)
