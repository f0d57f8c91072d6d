"""Arguments that several commands share."""

import argparse
from pathlib import Path


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < float("inf"):
        raise ValueError(text)
    return value


def add_distances(parser: argparse.ArgumentParser, purpose: str = "") -> None:
    purpose = purpose or "a distance in seconds at which to give α; repeat for more (default: from the data)"
    parser.add_argument("--distance", type=positive, action="append", metavar="D", help=purpose)


def add_out(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--out", type=Path, default=Path(default), metavar="DIR", help=f"default: {default}")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")


def add_baseline(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--baseline", metavar="NAME", help="a configuration to set all the others against")


def floor(text: str) -> float | str:
    return text if text == "chance" else float(text)


def add_adjust(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    adjust = "adjust the law for a column, such as task; repeat for more"
    add("--adjust", action="append", metavar="COLUMN", help=adjust)
    add("--floor", type=floor, metavar="X", help="take the law above this accuracy, or above: chance")
