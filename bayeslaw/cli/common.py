"""Arguments and output that several commands share."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bayeslaw.errors import InputError

if TYPE_CHECKING:
    from bayeslaw.data.results import Results
    from bayeslaw.study import Study

NOT_CONVERGED = 3


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < float("inf"):
        raise ValueError(text)
    return value


def add_distances(parser: argparse.ArgumentParser) -> None:
    text = "a distance in seconds at which to give α; repeat for more (default: from the data)"
    parser.add_argument("--distance", type=positive, action="append", metavar="D", help=text)


def add_out(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--out", type=Path, default=Path(default), metavar="DIR", help=f"default: {default}")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")


def add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY", help="a study.nc, or the folder that holds it")


@contextmanager
def opened(path: Path) -> Iterator[Study]:
    """A saved study. Refits that are made meanwhile are saved with it, where it can be written."""
    from bayeslaw.store import file_of, load

    study, file = load(path), file_of(path)
    known = len(study.fitter.done)
    yield study
    if len(study.fitter.done) > known and os.access(file, os.W_OK) and os.access(file.parent, os.W_OK):
        study.save(file)


def add_results(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "results",
        nargs="+",
        metavar="RESULTS",
        help="tables, logs or folders; NAME=PATH names a configuration",
    )
    add("--annotations", metavar="FILE", help="the benchmark's file of videos, lengths and times")
    add("--column", action="append", default=[], metavar="OURS=THEIRS", help="such as video=clip_id")
    add(
        "--frames",
        action="append",
        default=[],
        metavar="[PATH=]N",
        help="for runs that record no frame count",
    )
    add("--length", choices=["video", "seen"], default="video", help="T: the whole video, or the part seen")


def read_results(args: argparse.Namespace) -> Results:
    from bayeslaw.data.read import read

    sources: list[str | dict[str, str]] = []
    for given in args.results:
        name, _, path = given.partition("=")
        sources.append({name: path} if name and path and not Path(given).exists() else given)
    columns = dict(_pair(text, "--column", "OURS=THEIRS") for text in args.column)
    return read(
        sources,
        columns=columns,
        annotations=args.annotations,
        frames=_frames(args.frames),
        length=args.length,
    )


def _pair(text: str, option: str, shape: str) -> tuple[str, str]:
    left, _, right = text.rpartition("=")
    if not left or not right:
        raise InputError(f"{option} is {text!r}; it takes {shape}")
    return left, right


def _frames(given: Sequence[str]) -> int | dict[str, int] | None:
    if len(given) == 1 and given[0].isdecimal():
        return int(given[0])
    pairs = dict(_pair(text, "--frames", "one count, or PATH=N for each run") for text in given)
    if not all(count.isdecimal() for count in pairs.values()):
        raise InputError(f"--frames takes whole numbers, not: {', '.join(pairs.values())}")
    return {path: int(count) for path, count in pairs.items()} or None


def finish(study: Study, out: Path, distances: Sequence[float] | None) -> int:
    """Print a fitted study and write its files. Returns the exit status."""
    from bayeslaw.data.csvout import write_csv
    from bayeslaw.display import text

    print(text(study, distances), flush=True)
    written = [write_csv(study.summary(distances), out / "estimates.csv")]
    if study.settings.hierarchical:
        try:
            written.append(study.report(out / "report.html", distances))
        finally:  # last, so that it holds the report's refits, but whatever becomes of the report
            written.append(study.save(out / "study.nc"))
        _print_checks(study)
    print(f"\nWrote {', '.join(map(str, written))}")
    if not study.settings.hierarchical and (out / "study.nc").exists():
        print("study.nc and report.html there are from an earlier fit.")
    failed = any(fit.convergence and fit.convergence.failure for fit in study.fits.values())
    return NOT_CONVERGED if failed else 0


def _print_checks(study: Study) -> None:
    checks = study.check()
    raised = checks[checks["status"] != "pass"]
    print(
        f"\n{len(checks) - len(raised)} of {len(checks)} checks pass."
        + " See the report for:" * bool(len(raised))
    )
    for config, rows in raised.groupby("config", sort=False):
        print(f"  {config}: " + "; ".join(rows["check"] + " (" + rows["status"] + ")"))
