"""`bayeslaw compare`"""

from __future__ import annotations

import argparse
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from bayeslaw.cli import common, outputs
from bayeslaw.errors import InputError, NotEstimableError

if TYPE_CHECKING:
    from bayeslaw.analysis.result import Result
    from bayeslaw.study import Study

_ASKED = ("frames", "budget", "adjust", "floor")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_study(parser)
    add = parser.add_argument
    add("a", nargs="?", metavar="A", help="leave out A and B for all pairs and the ranks")
    add("b", nargs="?", metavar="B")
    common.add_distances(parser)
    add("--of", choices=["alpha", "a", "e"], default="alpha", help="what to compare (default: alpha)")
    common.add_budget(parser, "compare accuracy at this many frames")
    common.add_adjust(parser)
    add("--rope", type=common.positive, metavar="X", help="also give the probability that the gap is under X")
    add("--simultaneous", action="store_true", help="for all pairs: intervals that hold jointly")
    add("--robustness", action="store_true", help="for A and B: the gap under other analyses too")
    common.add_question(parser)


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.api import load

    at_budget = args.frames or args.budget
    if args.b is None and (args.a or args.robustness):
        raise InputError("name two configurations, or for all pairs none, and no --robustness")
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


def _two(study: Study, args: argparse.Namespace) -> list[Result]:
    """The saving comes first, as the usual claim of a paper. It needs no shared budgets, which α does."""
    from bayeslaw.analysis import compare, rivals, robustness
    from bayeslaw.analysis.result import results
    from bayeslaw.report import layouts, terminal, terms

    sides, savings, rows, variants = (study, args.a, args.b), [], [], []
    if not (args.frames or args.budget) and args.of == "alpha":
        savings = results(rivals.saving, *sides, by=args.by, level=args.level)
    parts: list[terminal.Part] = [terminal.sentences(study, savings)]
    try:
        rows = results(compare.compare, *sides, **_options(args, *_ASKED, "rope"))
        trusted = {row.labels: row["method"] for row in reversed(rows)}  # its rows come first
        parts.append(terminal.sentences(study, [row for row in rows if row["method"] == trusted[row.labels]]))
        if "of" in rows[0].columns:
            remarks = ["Quote the first method.", terms.alpha_is(study)]
            parts.append(layouts.contrasts(study, "By each method", rows, *remarks, level=args.level))
    except NotEstimableError as error:
        if not savings:
            raise
        parts.append(f"α was not compared: {error}.")
    if args.robustness and rows:
        variants = results(robustness.robustness, *sides, **_options(args))
        parts.append(layouts.contrasts(study, "The gap under other analyses", variants, level=args.level))
    print(terminal.text(parts))
    return rows + savings + variants


def _all_pairs(study: Study, args: argparse.Namespace) -> list[Result]:
    from bayeslaw.analysis import compare, ranking
    from bayeslaw.analysis.result import results
    from bayeslaw.core import wording
    from bayeslaw.report import layouts, terminal, terms

    method = None if args.csv else "trusted"
    if not (
        rows := results(
            compare.pairs, study, method=method, **_options(args, *_ASKED, "rope", "simultaneous")
        )
    ):
        raise InputError(f"{args.study} has one configuration, so there is nothing to compare")
    try:
        ranks = terminal.sentences(study, results(ranking.ranks, study, **_options(args, *_ASKED)))
    except NotEstimableError as error:
        ranks = f"No ranks: {error}."
    gaps = [row for row in rows if row["quantity"] != "ratio"]
    trusted = {(row.keys, row.labels): row["method"] for row in reversed(gaps)}  # its rows come first
    gaps = [row for row in gaps if row["method"] == trusted[row.keys, row.labels]]
    name, remarks = f"The gap in points of {study.measure}", []
    if "of" in gaps[0].columns:
        heading, where = (
            terms.alpha_heading(gaps)
            if args.of == "alpha" and not (args.distance or ())[1:]
            else (wording.symbol(args.of), "")
        )
        name, remarks = (
            f"The gap in {heading}, on the rows that each pair shares",
            [terms.alpha_is(study), where],
        )
    if args.simultaneous:
        remarks.append("The intervals hold jointly. Each probability is for its own pair alone.")
    print(terminal.text([layouts.contrasts(study, name, gaps, *remarks, level=args.level), ranks]))
    return rows
