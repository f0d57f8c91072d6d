"""`bayeslaw plan`"""

import argparse
import sys
import warnings
from concurrent.futures import Executor
from pathlib import Path

from bayeslaw.cli import common, outputs

_PASSED_ON = (
    *("pilot", "config", "width", "points", "gap", "lead", "power", "correlation", "distance", "cost"),
    *("videos", "questions", "distances", "budgets", "frames", "unit", "draws", "fps", "seed"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "the benchmark's questions (default: the pilot's own, or a design from counts)"
    parser.add_argument("annotations", nargs="?", metavar="ANNOTATIONS", help=text)
    common.add_out(parser, "bayeslaw-out")

    add = parser.add_argument_group("assumptions").add_argument
    add("--pilot", type=Path, metavar="STUDY", help="a study.nc whose answers the new ones will resemble")
    add("--config", metavar="NAME", help="which of the pilot's configurations")
    add("--assume", choices=["logit", "memory"], help="a process in place of a pilot (default: logit)")
    text = "one of that process's values, such as accuracy=0.4 or sd_question=5,2,0.4,0.3"
    add("--set", action="append", default=[], metavar="NAME=VALUE", help=text)

    add = parser.add_argument_group("target").add_argument
    add("--width", type=float, metavar="W", help="the widest acceptable 95%% interval for α (default: 0.3)")
    add("--points", type=float, metavar="P", help="the same for the gain in accuracy, in points (4 is ±2)")
    add("--gap", type=float, metavar="G", help="a difference in α between two configurations to detect")
    add("--lead", type=float, metavar="P", help="a lead in accuracy at one budget to detect, in points")
    add("--power", type=float, metavar="P", help="the chance of detecting it (default: 0.8)")
    text = "of their estimates (default: 0 for α; for a lead the pilot's, else 0.35)"
    add("--correlation", type=float, metavar="R", help=text)
    add("--distance", type=float, metavar="D", help="the D of α(D), in seconds (default: the median)")
    text = "what to make least: calls, frames, or the budgets' unit such as tokens (default: calls)"
    add("--cost", default="calls", metavar="NAME", help=text)

    add = parser.add_argument_group("candidates").add_argument
    add("--videos", type=int, nargs="+", metavar="N", help="numbers of videos")
    add("--questions", type=int, nargs="+", metavar="N", help="numbers of questions a video, at most")
    add("--distances", type=float, nargs="+", metavar="S", help="from counts: ask each question at these")
    add("--budgets", type=float, nargs="+", action="append", metavar="B", help="a set; repeat for more")
    add("--frames", type=int, nargs="+", action="append", metavar="N", help="the same, as frame counts")
    add("--unit", metavar="NAME", help="what --budgets count, such as tokens (default: the pilot's unit)")
    add("--draws", type=int, nargs="+", metavar="N", help="numbers of repeated draws, under random sampling")
    text = "default: the pilot's, else uniform. With several, the plan is for the first and the sheet has all"
    add("--strategy", choices=["uniform", "random", "recency"], nargs="+", help=text)

    add = parser.add_argument_group("run sheet").add_argument
    add("--design", type=int, metavar="N", help="a design's number (default: the recommended one)")
    add("--fps", type=common.positive, help="of the frames to choose from (default: 1)")


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from matplotlib.figure import Figure

    from bayeslaw.core.files import atomic, together
    from bayeslaw.planning import plan, sheet
    from bayeslaw.planning.result import NoSheetError
    from bayeslaw.simulation.processes import parse

    outputs.guard([args.out / name for name in ("run-sheet.csv", "plan.csv", "plan.png")], [args.annotations])
    made = plan(
        args.annotations,
        assume=parse(args.assume or "logit", args.set) if args.assume or args.set else None,
        strategy=args.strategy and args.strategy[0],
        executor=executor,
        **{name: getattr(args, name) for name in _PASSED_ON},
    )
    print(made, end="\n\n", flush=True)
    with outputs.locked(args.out), together():
        written, path = [], args.out / "run-sheet.csv"
        # The sheet comes first: when one with answers is refused, the plan that it came from is kept too.
        sheet.check_unanswered(path)
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", sheet.LongCellWarning)
                rows = made.run_sheet(path, design=args.design, strategies=args.strategy)
        except NoSheetError as obstacle:
            print(f"No run sheet: {obstacle}.")
            if path.exists():
                print(f"{path} is from an earlier plan.")
        else:
            for warning in caught:
                print(f"warning: {warning.message}", file=sys.stderr)
            chosen = f", with frames chosen from {made.fps:g} a second" if "frame_times" in rows else ""
            if not chosen and made.unit in sheet.TIMED_UNITS:
                chosen = f", and no frame times: those need {sheet.NEEDED_TIMES}"
            print(f"The run sheet has {len(rows):,} calls{chosen}.")
            written.append(path)
        written.append(made.to_csv(args.out / "plan.csv"))
        figure = Figure()
        made.plot(figure)
        with atomic(args.out / "plan.png") as scratch:
            figure.savefig(scratch, format="png", dpi=200)
    print(f"Wrote {', '.join(map(str, [*written, args.out / 'plan.png']))}")
    return 0
