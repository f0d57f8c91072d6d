"""What the reports' scripts share: where the public data is, and writing Markdown with its figures."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

import bayeslaw as bl
from bayeslaw.core.files import atomic, write_text

HERE = Path(__file__).parent


def folder(name: str) -> Path | None:
    """A folder of upstream files under the first argument; None, to download them, without one."""
    given = [word for word in sys.argv[1:] if not word.startswith("--")]
    return Path(given[0], name) if given else None


def mlvu() -> bl.Results:
    return bl.datasets.mlvu(folder("mlvu-upstream"))


def longvideobench() -> bl.Results:
    """No download makes this table, so it must be in the folder."""
    return bl.read(folder("longvideobench-distance.csv") or "longvideobench-distance.csv")


def figure(path: str, caption: str, draw: Callable[..., Any], *arguments: Any, **options: Any) -> str:
    canvas = Figure()
    draw(*arguments, ax=canvas, **options)
    with atomic(HERE / path) as scratch:
        canvas.savefig(scratch, format="png", dpi=130)
    return f"![{caption}]({path})"


def table(frame: pd.DataFrame) -> str:
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def write(name: str, text: str) -> None:
    print(f"Wrote {write_text(HERE / name, text.lstrip())}")
