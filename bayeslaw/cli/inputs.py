"""The arguments that say which results to read, and how."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayeslaw.errors import InputError

if TYPE_CHECKING:
    from bayeslaw.reading.results import Results


def add_results(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "results",
        nargs="+",
        metavar="RESULTS",
        help="tables, logs or folders; NAME=PATH names a configuration; {frames} in a path fills a column",
    )
    add(
        "--annotations",
        action="append",
        metavar="FILE",
        help="a benchmark's file of videos, lengths and times",
    )
    add(
        "--column",
        action="append",
        default=[],
        metavar="OURS=THEIRS",
        help="such as video=clip_id, question=row or length=none",
    )
    add(
        "--frames",
        action="append",
        default=[],
        metavar="[PATH=]N",
        help="the frame count of a run, in place of its record",
    )
    add("--budget", action="append", default=[], metavar="PATH=VALUE", help="a run's budget, in any unit")
    add("--unit", metavar="NAME", help="the budget is the column of this name, such as tokens or fps")
    add("--scale", type=float, metavar="N", help="the greatest possible score, such as 5 for a judge's grade")
    add("--length", choices=["video", "seen"], help="T: the whole video, or the part seen")


def named_path(given: str) -> tuple[str, str]:
    """The two sides of NAME=PATH. Text that finds files as it stands is a path without a name."""
    from bayeslaw.reading.sources import expand

    name, _, path = given.partition("=")
    whole = not (name and path) or any(map(os.path.lexists, expand(Path(given))))
    return ("", given) if whole else (name, path)


def read_results(args: argparse.Namespace) -> Results:
    from bayeslaw.reading.read import read

    return read(sources(args), **options(args))


def sources(args: argparse.Namespace) -> list[str | dict[str, str]]:
    return [{name: path} if name else path for name, path in map(named_path, args.results)]


def options(args: argparse.Namespace) -> dict[str, Any]:
    """The options for `read` that were given."""
    given = {
        "columns": dict(_pair(text, "--column", "OURS=THEIRS") for text in args.column) or None,
        "annotations": args.annotations,
        "frames": _frames(args.frames),
        "length": args.length,
        "unit": args.unit,
        "scale": args.scale,
        "budget": _by_path(args.budget, "--budget", "PATH=VALUE"),
    }
    return {name: value for name, value in given.items() if value is not None}


def _pair(text: str, option: str, shape: str) -> tuple[str, str]:
    left, _, right = text.rpartition("=")
    if not left or not right:
        raise InputError(f"{option} is {text!r}; it takes {shape}")
    return left, right


def _by_path(given: Sequence[str], option: str, shape: str) -> dict[str, float] | None:
    from bayeslaw.reading.values import number

    pairs = dict(_pair(text, option, shape) for text in given)
    if odd := [text for text in pairs.values() if not number(text, "share") >= 0]:
        raise InputError(f"{option} takes numbers, not: {', '.join(odd)}")
    return {path: number(text, "share") for path, text in pairs.items()} or None


def _frames(given: Sequence[str]) -> int | dict[str, float] | None:
    if len(given) == 1 and given[0].isdecimal():
        return int(given[0])
    return _by_path(given, "--frames", "one count, or PATH=N for each run")
