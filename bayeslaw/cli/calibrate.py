"""`bayeslaw calibrate`"""

from argparse import Namespace

from bayeslaw.calibration import coverage
from bayeslaw.cli import outputs
from bayeslaw.cli.arguments import given
from bayeslaw.core.csvout import write_csv
from bayeslaw.core.table import Table
from bayeslaw.core.wording import percent


def calibrate(args: Namespace) -> None:
    designs: list[str | tuple[str, int]] = []
    for text in args.designs:
        source, _, videos = text.rpartition(":")
        designs.append((source, int(videos)) if source and videos.isdecimal() else text)
    path = args.out / "calibration.csv"
    outputs.guard([path], [entry[0] if isinstance(entry, tuple) else entry for entry in designs])
    options = given(args, "runs", "budgets", "distance", "level", "spec", "seed", "draws", "executor")
    options |= {"processes": args.process, "cache": args.out / "runs"}
    table = coverage.calibrate(designs or coverage.STANDARD, **options)

    flags = table["verdict"].map({"low": "!", "high": "+", "ok": " "})
    cells = table["coverage"].map("{:.2f}".format) + flags + table["width"].map(" ({:.2f})".format)
    rows = ["setting", "process", "quantity"]
    wide = table.assign(cell=cells).pivot_table("cell", rows, "method", "first", "", sort=False).reset_index()
    kinds = table["simulated"].map({True: "simulated studies", False: "resampled real answers"}).unique()
    title = f"Coverage of {percent(args.level)} intervals (median width) in {' and '.join(kinds)}"
    legend = "! clearly too low; + clearly high."
    print(Table(wide.columns.tolist(), wide.to_numpy(), "l" * wide.shape[1], title, remarks=[legend]))
    print(f"\nWrote {write_csv(table, path)}")
