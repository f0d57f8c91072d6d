"""What a row says about its question: its ids, tier and descriptions. Results and annotations share this."""

import re
import unicodedata

import pandas as pd

from bayeslaw.reading import categorical
from bayeslaw.reading.names import SYNONYMS, Names, plain
from bayeslaw.reading.raw import Raw, count, quote, some
from bayeslaw.reading.values import MISSING

WORDING = "wording"  # the column by which a question is found where its id is only a row number
ASKED = "asked_in_words"  # the wording beside a true id, which shows if two questions share that id
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A")
_NOT_DESCRIPTIONS = re.compile(
    r"frame_times|prompt|input|index|unnamed_\d+|wording|asked_in_words|displaced_budget"
)
_LONGEST_DESCRIPTION = 100
_MOST_GROUPS = 50
_STRAY = 6  # times rarer than another spelling: a slip of typing, and no group of its own


def is_wording(label: str) -> bool:
    return label.count(" ") > 1 or label.endswith(("?", "？"))


def prefer_ids(raw: Raw, names: Names) -> None:
    """Let any id outrank a `question` column that holds the wording, since two questions may read alike."""
    frame = raw.frame
    meanings = {at: found[0] for at in frame.columns if (found := names.meaning(at))}
    worded = [at for at in frame.columns if plain(at) == "question" and meanings.get(at) == "question"]
    ids = [at for at, ours in meanings.items() if ours == "question" and at not in worded]
    if len(worded) != 1 or not ids or "question" in names.given or not frame.columns.is_unique:
        return
    wordings = categorical.labels(frame[worded[0]])
    if 2 * sum(map(is_wording, wordings)) <= len(wordings):
        return
    # An id that never recurs, although the table has several runs, only numbers the rows.
    runs = [at for at, ours in meanings.items() if ours in ("budget", "frames", "model", "config")]
    if all(frame[at].is_unique for at in ids) and any(frame[at].nunique() > 1 for at in runs):
        recurring = frame.drop_duplicates([worded[0], *runs]).duplicated(worded[0], keep=False)
        if recurring.mean() > 0.5:
            return
    raw.frame = frame.rename(columns={worded[0]: ASKED})


def separate_wording(raw: Raw, names: Names) -> bool:
    """Rename a `question` column that holds the wording, and say whether that leaves no ids."""
    headings = [at for at in raw.frame.columns if (found := names.meaning(at)) and found[0] == "question"]
    worded = [heading for heading in headings if plain(heading) == "question"]
    if len(worded) != 1 or plain(names.given.get("question", "")) == "question" or WORDING in raw.frame:
        return False
    if len(headings) == 1 and "choices" not in names.recognised(raw.frame.columns):
        return False
    if len(headings) == 1 and not any(" " in label for label in categorical.labels(raw.frame[worded[0]])):
        return False
    raw.frame = raw.frame.rename(columns={worded[0]: WORDING})
    return len(headings) == 1


def check_ids(raw: Raw) -> None:
    """Refuse missing ids. An id column that is empty throughout is as good as absent."""
    for name in ("video", "question"):
        if name not in raw.frame:
            continue
        column = raw.frame[name]
        empty = categorical.blank(column)
        if empty.all():
            del raw.frame[name]
            continue
        raw.refuse(empty, f"the {name} id is missing")
        cause = f"the {name} id is the spreadsheet error {{}}; import the column as text"
        raw.refuse(categorical.among(column, _SPREADSHEET_ERRORS), cause, column)
        ids = column.cat.categories
        if not ids.str.isascii().all():  # macOS writes an accent in a file's name as a second character
            raw.frame[name] = categorical.relabel(column, lambda id_: unicodedata.normalize("NFC", id_)).array
        elif ids[0].endswith(".0") and ids.str.fullmatch(r"\d+\.0").all():  # numbers that became floats
            raw.frame[name] = categorical.relabel(column, lambda id_: id_.removesuffix(".0")).array
        if len(odd := ids[ids.str.lower().isin(MISSING)]):
            rows = categorical.among(column, odd).sum()
            message = f"the {name} id {some(odd)} in {count(rows, 'row')} was kept, but may mean 'missing'"
            raw.note("odd-id", rows, message, "warn")


def mend_typing(raw: Raw) -> None:
    """A few rows of "Qwen." among those of "qwen" would otherwise be a model, or a task, of their own."""
    for name in raw.frame.columns:
        column = raw.frame[name]
        names_groups = name in ("config", "model", "strategy", "benchmark") or plain(name) not in SYNONYMS
        if not names_groups or len(column.cat.categories) > _MOST_GROUPS:
            continue
        mended = categorical.respell(column, _STRAY)
        if strays := sorted({*categorical.labels(column)} - {*categorical.labels(mended)}):
            message = f"the {name} {some(map(quote, strays))} was read in its usual spelling"
            raw.note("spelling", categorical.among(column, strays).sum(), message)
            raw.frame[name] = mended.array


def read_tier(raw: Raw) -> None:
    """RIVER writes the tier after an @, as in the question type "Retro-Memory@short"."""
    for heading in sorted(raw.frame.columns, key=lambda heading: heading != "tier"):
        if plain(heading) not in ("tier", "question_type"):
            continue
        if all(
            re.fullmatch(r"[A-Za-z][\w -]*[A-Za-z]@[A-Za-z][\w -]+", label)
            for label in categorical.labels(raw.frame[heading])
        ):
            tiers = categorical.relabel(raw.frame.pop(heading), lambda label: label.rpartition("@")[2])
            if "tier" not in raw.frame:
                raw.frame["tier"] = tiers.array


def descriptions(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """The other columns that are short enough to name a group of questions."""
    return {
        plain(heading): column
        for heading in frame.columns
        if plain(heading) not in SYNONYMS
        and not _NOT_DESCRIPTIONS.fullmatch(plain(heading))
        and 0 < (column := frame[heading]).cat.categories.str.len().max() <= _LONGEST_DESCRIPTION
    }


def groups(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """The descriptions with few values. A benchmark's file has many others, such as paths and view counts."""
    found = descriptions(frame).items()
    return {name: column for name, column in found if len(column.cat.categories) <= _MOST_GROUPS}
