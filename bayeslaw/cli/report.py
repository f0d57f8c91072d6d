"""`bayeslaw report`"""

import argparse
from concurrent.futures import Executor
from contextlib import nullcontext
from pathlib import Path

from bayeslaw.cli import common, outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_study(parser)
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: report.html beside the study")
    common.add_distances(parser)
    common.add_baseline(parser)


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.api import load
    from bayeslaw.storage.study_file import file_of

    out = args.out or (args.study if args.study.is_dir() else args.study.parent)
    path = out if out.suffix in (".html", ".htm") else out / "report.html"
    outputs.guard([path])
    # Beside its study, a report must not outlast a fit that replaces the study meanwhile.
    file = file_of(args.study)
    beside = file.exists() and path.parent.resolve() == file.parent.resolve()
    with outputs.locked(path.parent) if beside else nullcontext():
        load(file).report(path, args.distance, baseline=args.baseline)
    print(f"Wrote {path}")
    return 0
