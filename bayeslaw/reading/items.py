"""What a row says about its question: its ids, tier and descriptions. Results and annotations share this."""

import re

import pandas as pd

from bayeslaw.reading.cells import each, respell
from bayeslaw.reading.names import SYNONYMS, ColumnMap, plain
from bayeslaw.reading.raw import Part, quote, some
from bayeslaw.reading.values import MISSING, find_decimal_mark

RUN_COLUMNS = ("config", "model", "strategy", "benchmark", "budget", "frames", "setting", "draw")
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A")
_NOT_DESCRIPTIONS = re.compile(r"prompt(_size)?|input|index|unnamed_\d+")
_EVERYDAY = ("label", "target", "output", "clip", "item", "n", "total", "count", "questions", "answers")
_LONGEST_DESCRIPTION = 100
MOST_GROUPS = 50
_STRAY = 4  # times rarer than another spelling: a slip of typing, and no group of its own


def is_wording(label: str) -> bool:
    return label.count(" ") > 1 or label.endswith(("?", "？"))


def name_columns(part: Part, names: ColumnMap) -> None:
    """Rename a table's columns. A `question` that holds sentences is the wording, which any id outranks."""
    for at, heading in enumerate(part.frame.columns):
        if plain(heading) == "question" and not names.named(heading):
            sentences = each(is_wording, part.frame.iloc[:, at].drop_duplicates().head(1000), bool)
            if 2 * sentences.sum() > len(sentences):
                part.frame = part.frame.rename(columns={heading: "wording"})
    names.rename(part)
    find_decimal_mark(part)


def check_ids(part: Part) -> None:
    """Refuse missing ids. An id column that is empty throughout is as good as absent."""
    for name in ("video", "question"):
        column = part.text(name)
        if (empty := column == "").all():
            part.frame = part.frame.drop(columns=name, errors="ignore")
            continue
        part.refuse(empty, f"the {name} id is missing")
        ids = pd.Series(column.unique())
        if len(odd := ids[ids.str.lower().isin(MISSING) | ids.isin(_SPREADSHEET_ERRORS)]):
            cause = f"the {name} id is the spreadsheet error {{}}; import the column as text"
            part.refuse(column.isin(_SPREADSHEET_ERRORS), cause, column)
            message = f"the {name} id {some(odd)} in {{}} was kept, but may mean 'missing'"
            part.note("odd-id", column.isin(odd).sum(), message, "warn")
        if ids.str.fullmatch(r"\d+\.0").all():  # numbers that became floats
            part.frame[name] = column.str.removesuffix(".0")


def mend_typing(part: Part) -> None:
    """A few rows of "Qwen." among those of "qwen" would otherwise be a model, or a task, of their own."""
    for name in part.frame.filter(regex=r"^(\.|(config|model|strategy|benchmark)$)").columns:
        column = part.frame[name]
        if column.nunique() <= MOST_GROUPS and (mended := respell(column, _STRAY)) is not column:
            strays = column[column != mended]
            message = f"the {name.lstrip('.')} {some(map(quote, strays.unique()))} got its usual spelling"
            part.note("spelling", len(strays), message)
            part.frame[name] = mended


def read_tier(part: Part) -> None:
    """RIVER writes the tier after an @, as in the question type "Retro-Memory@short"."""
    for name in part.frame.columns.intersection(["tier", ".question_type"]).sort_values(ascending=False):
        if part.frame[name].str.fullmatch(r"[A-Za-z][\w -]*[A-Za-z]@[A-Za-z][\w -]+").all():
            tiers = part.frame.pop(name).str.replace(".*@", "", regex=True)
            part.frame["tier"] = part.frame.get("tier", tiers)


def descriptions(part: Part, names: ColumnMap) -> tuple[dict[str, pd.Series], list[str]]:
    """The other columns that can name a group of questions, and the names of those that cannot."""
    others = {name[1:]: part.frame[name] for name in part.frame.columns if name.startswith(".")}
    if not {"prediction", "answer"} <= set(part.frame):  # one without the other may be just an everyday word
        alone = {plain(part.heading_of.get(ours, "")): ours for ours in ("prediction", "answer")}
        others |= {name: part.frame[ours] for name, ours in alone.items() if name in _EVERYDAY}
    kept, unfit = {}, []
    for name, column in others.items():
        if name == "frame_times" or not (longest := column.str.len().max()):  # a run sheet has the first
            continue
        taken = (names.meaning(name) or name in SYNONYMS) and name not in _EVERYDAY
        if taken or longest > _LONGEST_DESCRIPTION or _NOT_DESCRIPTIONS.fullmatch(name):
            unfit.append(name)
        else:
            commas = part.marks != "." or column.str.fullmatch(r"-?(0,\d+|\d+,\d\d?)").any()
            numeric = commas and column.str.fullmatch(r"(-?\d+(,\d+)?)?").all()
            kept[name] = column.str.replace(",", ".") if numeric else column
    return kept, unfit
