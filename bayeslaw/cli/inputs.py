"""What the arguments say about the results to read, and `bayeslaw inspect`, which only reads them."""

import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayeslaw.cli.arguments import given
from bayeslaw.design.audit import audit
from bayeslaw.errors import InputError
from bayeslaw.reading.read import read
from bayeslaw.reading.sources import expand
from bayeslaw.reading.values import number


def inspect(args: Namespace) -> None:
    print(audit(read(sources(args), **options(args))))


def named_path(text: str) -> tuple[str, str]:
    """The two sides of NAME=PATH. Text that finds files as it stands is a path without a name."""
    name, _, path = text.partition("=")
    whole = not (name and path) or any(map(os.path.lexists, expand(Path(text))))
    return ("", text) if whole else (name, path)


def sources(args: Namespace) -> list[str | dict[str, str]]:
    return [{name: path} if name else path for name, path in map(named_path, args.results)]


def options(args: Namespace) -> dict[str, Any]:
    """The options for `read` that were given."""
    reading = given(args, "annotations", "length", "unit", "scale")
    if args.column:
        reading["columns"] = dict(_pair(text, "--column", "OURS=THEIRS") for text in args.column)
    if args.frames and len(args.frames) == 1 and args.frames[0].isdecimal():
        reading["frames"] = int(args.frames[0])
    elif args.frames:
        reading["frames"] = _by_path(args.frames, "--frames", "one count, or PATH=N for each run")
    if args.budget:
        reading["budget"] = _by_path(args.budget, "--budget", "PATH=VALUE")
    return reading


def _pair(text: str, option: str, shape: str) -> tuple[str, str]:
    left, _, right = text.rpartition("=")
    if not left or not right:
        raise InputError(f"{option} is {text!r}; it takes {shape}")
    return left, right


def _by_path(texts: Sequence[str], option: str, shape: str) -> dict[str, float]:
    pairs = dict(_pair(text, option, shape) for text in texts)
    if odd := [text for text in pairs.values() if not number(text, "share") >= 0]:
        raise InputError(f"{option} takes numbers, not: {', '.join(odd)}")
    return {path: number(text, "share") for path, text in pairs.items()}
