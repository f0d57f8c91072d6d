"""The tables that a study's questions return, as text for a terminal."""

import textwrap

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.draws import METHOD_NAMES, METHODS
from bayeslaw.reading.raw import printable

_WIDTH = 110


def trusted(table: pd.DataFrame) -> pd.DataFrame:
    """From a table with a row per method, the rows of the one to quote."""
    worth = (
        2 * table["lower"].notna()
        + table["estimate"].notna()
        + table["method"].map(METHODS.index) / len(METHODS)
    )
    keys = [table[name] for name in (*_place(table), "quantity")]
    return table[worth == worth.groupby(keys, dropna=False).transform("max")]


def _place(table: pd.DataFrame) -> list[str]:
    """The columns that say what a row is about: its configurations, distance, benchmark and subgroup."""
    after = list(table)[list(table).index("sentence") + 1 :]
    labels = [str(name) for name in after if name not in ("simulated", "disagree")]
    return [name for name in ("config", "a", "b", "distance") if name in table] + labels


def sentences(table: pd.DataFrame) -> str:
    wrapped = (
        textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for text in table["sentence"].dropna().unique()
    )
    return printable("\n".join(wrapped))


def _intervals(
    rows: pd.DataFrame,
    digits: int = 2,
    scale: float = 1,
    names: tuple[str, ...] = ("estimate", "lower", "upper"),
) -> list[str]:
    values = (scale * rows[list(names)]).set_axis(["estimate", "lower", "upper"], axis=1)
    return [wording.with_interval(row, digits) for row in values.to_dict("records")]


def comparison(table: pd.DataFrame) -> str:
    """What `Study.compare` found: the most trusted method's sentences, then every method's numbers."""
    blocks = []
    for _, rows in table.groupby(_place(table), sort=False, dropna=False):
        lines, known = [sentences(trusted(rows))], rows.dropna(subset="estimate")
        cells = {}
        for method, own in known.groupby("method", sort=False):
            digits = 3 if (own["quantity"] == "accuracy_gap").all() else 2
            column = dict(zip(own["quantity"], _intervals(own, digits), strict=True))
            cells[METHOD_NAMES[str(method)]] = column | {
                "P(A > B)": wording.number(own["p_greater"].iloc[0], 3)
            }
        if cells:
            lines += ["", pd.DataFrame(cells).to_string()]
            said = " ".join(lines[0].split())
            for method, note in rows.drop_duplicates("method")[["method", "note"]].to_numpy():
                if rest := [part for part in note.split("; ") if part not in said]:
                    lines.append(f"- {METHOD_NAMES[str(method)]}: {'; '.join(rest)}")
        blocks.append("\n".join(lines))
    return printable("\n\n".join(blocks))


def best(table: pd.DataFrame) -> str:
    """What `Study.best` found: the advice, then the numbers for each budget."""
    blocks = []
    for _, rows in table.groupby(_place(table), sort=False, dropna=False):
        unit = rows["unit"].iloc[0]
        shown = {
            "budget" if unit == "fraction" else unit: [
                wording.amount(budget, 4) for budget in rows["budget"]
            ],
            "accuracy, %": _intervals(rows, 1, 100),
            "P(best)": rows["p_best"].map(wording.number),
            "P(within)": rows["p_within"].map(wording.number),
            "": np.where(rows["recommended"], "recommended", ""),
        }
        lines = [sentences(rows), textwrap.indent(pd.DataFrame(shown).to_string(index=False), "  ")]
        blocks.append("\n".join(lines + [f"  - {note}" for note in rows["note"].unique() if note]))
    return printable("\n\n".join(blocks))


def robustness(table: pd.DataFrame) -> str:
    """What `Study.robustness` found, as a table."""
    varying = [name for name in _place(table) if table[name].nunique() > 1 and name not in ("a", "b")]
    ratios = _intervals(table, names=("ratio", "ratio_lower", "ratio_upper"))
    return printable(
        table[[*varying, "variant"]].assign(gap=_intervals(table), ratio=ratios).to_string(index=False)
    )
