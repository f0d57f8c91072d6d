"""`bayeslaw report`"""

import argparse
from concurrent.futures import Executor
from pathlib import Path

from bayeslaw.cli import common, outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_study(parser)
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: report.html beside the study")
    common.add_distances(parser)


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    out = args.out or (args.study if args.study.is_dir() else args.study.parent)
    with outputs.opened(args.study) as study:
        path = study.report(out if out.suffix in (".html", ".htm") else out / "report.html", args.distance)
    print(f"Wrote {path}")
    return 0
