"""The tables that a study's questions return, as text for a terminal."""

import textwrap

import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.draws import METHOD_NAMES, METHODS
from bayeslaw.core.wording import printable
from bayeslaw.report.display import Block, wrapped
from bayeslaw.report.rendering import chance

_QUANTITIES = {"ratio": "ratio, A ÷ B", "gap": "gap, A − B", "accuracy_gap": "gap in points, A − B"}
_ALPHA = "α is the gain in log-odds from ten times the budget."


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
    return printable("\n".join(map(wrapped, table["sentence"].dropna().unique())))


def _intervals(
    rows: pd.DataFrame,
    digits: int = 2,
    scale: float = 1,
    names: tuple[str, ...] = ("estimate", "lower", "upper"),
) -> list[str]:
    values = (scale * rows[list(names)]).set_axis(["estimate", "lower", "upper"], axis=1)
    return [wording.with_interval(row, digits) for row in values.to_dict("records")]


def _indented(rows: list[list[str]], align: str) -> str:
    return textwrap.indent("\n".join(Block("", rows, align).lines()), "  ")


def _unsaid(notes: pd.Series, said: pd.Series) -> list[str]:
    """The parts of some notes that no sentence holds."""
    parts = dict.fromkeys(part for note in notes for part in note.split("; "))
    return [part for part in parts if not any(part in sentence for sentence in said)]


def _with_one_ending(rows: pd.DataFrame) -> str:
    """The rows' sentences. What they rest on, and any caution, is the same for all and is said once."""
    texts = [text.split(". ") for text in rows["sentence"].unique()]
    firsts = [". ".join(part for part in own if part not in texts[-1]) + "." for own in texts[:-1]]
    return "\n".join(map(wrapped, [*firsts, ". ".join(texts[-1])]))


def pairs(table: pd.DataFrame, level: float, simultaneous: bool) -> str:
    """The gaps that `Study.pairs` found, by the most trusted method, with their notes by number."""
    gaps = trusted(table).query("quantity == 'gap'")
    varying = [name for name in _place(gaps) if name not in ("a", "b") and gaps[name].nunique() > 1]
    chances = {"p_greater": "P(A > B)", "p_equivalent": "P(equivalent)"}
    chances = {column: name for column, name in chances.items() if column in gaps}
    notes: dict[str, int] = {}
    rows = [[*varying, "A", "B", _QUANTITIES["gap"], *chances.values(), ""]]
    for row, gap in zip(gaps.to_dict("records"), _intervals(gaps), strict=True):
        own = [notes.setdefault(part, len(notes) + 1) for part in row["note"].split("; ") if part]
        where = [wording.amount(row[name], 4) if name == "distance" else row[name] for name in varying]
        values = [f"{gap}*" if row["extrapolated"] else gap, *(chance(row[column]) for column in chances)]
        rows.append([*where, row["a"], row["b"], *values, "".join(f"[{number}]" for number in own)])
    of, at = (
        gaps["of"].iloc[0],
        "" if "distance" in varying else wording.at_distance(gaps["distance"].iloc[0]),
    )
    heading = (
        f"The gap in {wording.symbol(of)}{at}, on the questions and budgets that each pair shares, with "
    )
    heading += f"{wording.percent(level)} intervals{' that hold jointly' if simultaneous else ''}. {_ALPHA}"
    if simultaneous:
        heading += " Each probability is for its own pair alone."
    if "simulated" in gaps:
        heading = f"Simulated: {heading}"
    lines = [wrapped(heading), _indented(rows, "l" * (len(varying) + 2) + "r" * (len(chances) + 1) + "l")]
    if gaps["extrapolated"].any():
        lines.append("* Outside the observed distances.")
    return printable("\n".join(lines + [wrapped(f"[{number}] {note}") for note, number in notes.items()]))


def comparison(table: pd.DataFrame) -> str:
    """What `Study.compare` found: the most trusted method's sentences, then every method's numbers."""
    blocks = []
    for _, rows in table.groupby(_place(table), sort=False, dropna=False):
        quoted, known = trusted(rows), rows.dropna(subset="estimate")
        lines, quantities = [_with_one_ending(quoted)], known["quantity"].unique().tolist()
        in_points, body = quantities == ["accuracy_gap"], []
        for method, own in known.groupby("method", sort=False):
            values = dict(
                zip(own["quantity"], _intervals(own, 1, 100) if in_points else _intervals(own), strict=True)
            )
            cells = [values.get(name, "n/a") for name in quantities]
            body.append([METHOD_NAMES[str(method)], *cells, chance(own["p_greater"].iloc[0])])
        if body:
            header = ["", *(_QUANTITIES[name] for name in quantities), "P(A > B)"]
            lines += ["", _indented([header, *body[::-1]], "l" + "r" * len(header[1:]))]
            for method, own in rows.groupby("method", sort=False):
                if rest := _unsaid(own["note"], quoted["sentence"]):
                    lines.append(wrapped(f"- {METHOD_NAMES[str(method)]}: {'; '.join(rest)}"))
        blocks.append("\n".join(lines))
    if table["estimate"].notna().any():
        sides = f"A is {table['a'].iloc[-1]} and B is {table['b'].iloc[-1]}. Quote the first method."
        blocks.append(wrapped(sides + ("" if "source" in table else f" {_ALPHA}")))
    return printable("\n\n".join(blocks))


def best(table: pd.DataFrame, within: float) -> str:
    """What `Study.best` found: the advice, then the numbers for each budget."""
    blocks = []
    for _, rows in table.groupby(_place(table), sort=False, dropna=False):
        unit = rows["unit"].iloc[0]
        header = ["budget" if unit == "fraction" else unit, "accuracy (%)", "P(best)", "P(within)", ""]
        body = [
            [
                wording.amount(row["budget"], 4),
                accuracy,
                chance(row["p_best"]),
                chance(row["p_within"]),
                "recommended" if row["recommended"] else "",
            ]
            for row, accuracy in zip(rows.to_dict("records"), _intervals(rows, 1, 100), strict=True)
        ]
        notes = [wrapped(f"- {note}") for note in _unsaid(rows["note"], rows["sentence"])]
        blocks.append("\n".join([sentences(rows), _indented([header, *body], "rrrrl"), *notes]))
    legend = "P(best) is the probability that a budget is the most accurate, and P(within) that it is at "
    legend += f"most {100 * within:g} {'point' if within == 0.01 else 'points'} below the best."
    return printable("\n\n".join([*blocks, wrapped(legend)]))


def robustness(table: pd.DataFrame) -> str:
    """What `Study.robustness` found, as a table."""
    varying = [name for name in _place(table) if table[name].nunique() > 1 and name not in ("a", "b")]
    ratios = _intervals(table, names=("ratio", "ratio_lower", "ratio_upper"))
    rows = [
        [*(str(row[name]) for name in varying), row["variant"], gap, ratio]
        for row, gap, ratio in zip(table.to_dict("records"), _intervals(table), ratios, strict=True)
    ]
    header = [*varying, "", _QUANTITIES["gap"], _QUANTITIES["ratio"]]
    lines = _indented([header, *rows], "l" * (len(varying) + 1) + "rr")
    return printable(f"The same comparison under other analyses:\n{lines}")
