"""Arguments that several commands share."""

import argparse
from pathlib import Path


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
