"""`bayeslaw compare`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import common, outputs
from bayeslaw.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_study(parser)
    add = parser.add_argument
    add("a", nargs="?", metavar="A", help="leave out A and B for all pairs and the ranks")
    add("b", nargs="?", metavar="B")
    common.add_distances(parser)
    add("--of", choices=["alpha", "a", "e"], default="alpha", help="what to compare (default: alpha)")
    add("--frames", type=common.positive, metavar="N", help="compare accuracy at this many frames")
    add("--budget", type=common.positive, metavar="B", help="compare accuracy at this fraction")
    add("--by", metavar="COLUMN", help="compare within each value of a column, such as task")
    add("--csv", metavar="FILE", help="also write the table here")


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.errors import NotEstimableError
    from bayeslaw.reading.csvout import write_csv
    from bayeslaw.report.display import comparison
    from bayeslaw.storage.study_file import load

    if args.b is None and (args.a or args.frames or args.budget or args.by):
        raise InputError("name two configurations, or none and no --frames, --budget or --by for all pairs")
    outputs.guard([args.csv])
    study = load(args.study)
    if args.b is not None:
        options = {name: getattr(args, name) for name in ("of", "frames", "budget", "by")}
        table = study.compare(args.a, args.b, args.distance, **options)
        print(comparison(table, args.by or study.by))
    else:
        table = study.pairs(args.distance, of=args.of)
        lines = table[(table["method"] == study.methods[-1]) & (table["quantity"] == "gap")][
            "sentence"
        ].tolist()
        try:
            lines += ["", *study.ranks(args.distance, of=args.of)["sentence"].dropna()]
        except NotEstimableError as error:
            lines += ["", f"No ranks: {error}."]
        print("\n".join(lines))
    if args.csv:
        write_csv(table, args.csv)
    return outputs.NOT_CONVERGED if table["note"].str.contains("did not converge").any() else 0
