"""`bayeslaw leaderboard`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import common, outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_study(parser)
    common.add_budget(parser, "rank at this many frames (default: the budget that most were run at)")
    common.add_baseline(parser)
    common.add_question(parser)


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.analysis.ranking import leaderboard
    from bayeslaw.analysis.result import results
    from bayeslaw.api import load
    from bayeslaw.report import layouts, terminal

    outputs.guard_table(args.csv)
    study = load(args.study)
    options = {name: getattr(args, name) for name in ("frames", "budget", "baseline", "by", "level")}
    rows = results(leaderboard, study, **options)
    table = layouts.standings(study, rows, args.baseline, args.level)
    print(terminal.text([terminal.verdict(rows, args.baseline), table]))
    return outputs.answered(study, rows, args.csv)
