"""`bayeslaw calibrate`"""

import argparse
from concurrent.futures import Executor

from bayeslaw.cli import common, outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "designs",
        nargs="*",
        metavar="DESIGN[:VIDEOS]",
        default=["river", "river:20", "mlvu", "lvomnibench"],
        help="river, mlvu, lvomnibench, or a file of annotations or results; :20 draws 20 of its videos "
        "for each run (default: river river:20 mlvu lvomnibench)",
    )
    common.add_out(parser, "bayeslaw-calibration")
    add("--runs", type=int, default=200, metavar="N", help="per setting (default: 200)")
    add(
        "--process",
        choices=["logit", "memory", "peaked", "real"],
        action="append",
        help=(
            "a simulator, or real to resample the videos of a file of results (default: the three simulators)"
        ),
    )
    add("--budgets", type=common.positive, nargs="+", metavar="B", help="default: the design's own")
    add(
        "--distance",
        type=common.positive,
        metavar="D",
        help="for α (default: 1000, or a real sweep's median)",
    )
    add("--level", type=float, default=0.95, metavar="P", help="of the intervals (default: 0.95)")
    add("--spec", metavar="FILE", help="a TOML file or a shipped specification")
    add("--draws", type=int, default=500, metavar="N", help="per fit (default: 500)")


def run(args: argparse.Namespace, executor: Executor | None) -> int:
    from bayeslaw.calibration.coverage import calibrate
    from bayeslaw.core.csvout import write_csv
    from bayeslaw.core.table import Table
    from bayeslaw.core.wording import percent

    designs: list[str | tuple[str, int]] = []
    for given in args.designs:
        source, _, videos = given.rpartition(":")
        designs.append((source, int(videos)) if source and videos.isdecimal() else given)
    outputs.guard(
        [args.out / "calibration.csv"], [entry[0] if isinstance(entry, tuple) else entry for entry in designs]
    )
    options = {
        name: getattr(args, name)
        for name in ("runs", "budgets", "distance", "level", "spec", "seed", "draws")
    }
    table = calibrate(designs, processes=args.process, cache=args.out / "runs", executor=executor, **options)
    flags = table["verdict"].map({"low": "!", "high": "+", "ok": " "})
    cells = table.assign(
        cell=table["coverage"].map("{:.2f}".format) + flags + table["width"].map(" ({:.2f})".format)
    )
    wide = cells.pivot_table("cell", ["setting", "process", "quantity"], "method", "first", sort=False)
    kinds = table["simulated"].map({True: "simulated studies", False: "resampled real answers"}).unique()
    title = f"Coverage of {percent(args.level)} intervals (median width) in {' and '.join(kinds)}"
    wide, legend = wide.fillna("").reset_index(), "! clearly too low; + clearly high."
    print(
        Table(
            wide.columns.tolist(), wide.to_numpy().tolist(), "l" * wide.shape[1], name=title, remarks=[legend]
        )
    )
    print(f"\nWrote {write_csv(table, args.out / 'calibration.csv')}")
    return 0
