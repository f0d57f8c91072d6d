"""`bayeslaw plan`"""

import sys
import warnings
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from matplotlib.figure import Figure

from bayeslaw.cli import outputs
from bayeslaw.cli.arguments import given
from bayeslaw.core.files import atomic, together
from bayeslaw.errors import InputError
from bayeslaw.planning import planner, sheet
from bayeslaw.planning.result import NoSheetError, Plan
from bayeslaw.simulation.processes import Logit, Memory, Process

_PASSED_ON = (
    *("pilot", "config", "width", "points", "gap", "lead", "power", "correlation", "distance", "cost"),
    *("videos", "questions", "distances", "budgets", "frames", "unit", "draws", "fps", "seed", "executor"),
)


def plan(args: Namespace) -> None:
    calls, table, picture = (args.out / name for name in ("run-sheet.csv", "plan.csv", "plan.png"))
    outputs.guard([calls, table, picture], [args.annotations])
    assume = _process(args.assume, args.set or []) if args.assume or args.set else None
    strategy = args.strategy and args.strategy[0]
    made = planner.plan(args.annotations, assume=assume, strategy=strategy, **given(args, *_PASSED_ON))
    print(made, end="\n\n", flush=True)
    made.plot(figure := Figure())
    with outputs.locked(args.out), together():
        written = [*_write_sheet(made, calls, args), made.to_csv(table), picture]
        with atomic(picture) as scratch:
            figure.savefig(scratch, format="png", dpi=200)
    print(f"Wrote {', '.join(map(str, written))}")


def _process(kind: str | None, settings: list[str]) -> Process:
    """A process from its name and texts such as "accuracy=0.4"."""
    process = Memory() if kind == "memory" else Logit()
    known, values = asdict(process), {}
    for text in settings:
        name, _, value = text.partition("=")
        try:
            numbers = tuple(map(float, value.split(",")))
        except ValueError:
            numbers = ()
        if name not in known or not numbers:
            raise InputError(f"{text!r} is not NAME=NUMBER with a name from: {', '.join(known)}")
        if name in values:
            raise InputError(f"{name} is set twice")
        values[name] = numbers if len(numbers) > 1 else numbers[0]
    return replace(process, **values)  # type: ignore[arg-type]


def _write_sheet(made: Plan, path: Path, args: Namespace) -> list[Path]:
    # Even where there will be no new sheet: one with answers keeps the plan that it came from.
    sheet.check_unanswered(path)
    try:
        with warnings.catch_warnings(record=True, action="always", category=sheet.LongCellWarning) as caught:
            rows = made.run_sheet(path, design=args.design, strategies=args.strategy)
    except NoSheetError as obstacle:
        print(f"No run sheet: {obstacle}.")
        if path.exists():
            print(f"{path} is from an earlier plan.")
        return []
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    chosen = f", with frames chosen from {made.fps:g} a second" if "frame_times" in rows else ""
    if not chosen and made.unit in sheet.TIMED_UNITS:
        chosen = f", and no frame times: those need {sheet.NEEDED_TIMES}"
    print(f"The run sheet has {len(rows):,} calls{chosen}.")
    return [path]
