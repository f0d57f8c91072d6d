"""From the typed rows of every part to the one canonical table, refusing rows that cannot stand together."""

import pandas as pd

from bayeslaw.core.law import SAME
from bayeslaw.core.notes import Note
from bayeslaw.core.wording import count
from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.budgets import suggest_unit
from bayeslaw.reading.items import is_wording
from bayeslaw.reading.names import DISPLACED, ColumnMap, plain
from bayeslaw.reading.raw import Part, each, quote, respell, some
from bayeslaw.reading.results import COLUMNS, OPTIONAL
from bayeslaw.reading.settings import settle_runs

_COUNTS = ["correct", "trials", "invalid"]
_ANSWER = ["_item", "draw", "_turn"]  # rows that share these are repeats


def merge(parts: list[Part], names: ColumnMap) -> tuple[pd.DataFrame, list[Note]]:
    """Sort the rows, count exact repeats once, and sum each item's draws. Blind rows are among them."""
    limits.check("the input", sum(len(part.rows) for part in parts), "rows")
    rows = pd.concat([part.rows.assign(_part=at) for at, part in enumerate(parts)]).reset_index(names="_row")
    others = sorted(set(rows.filter(regex="^[^_]").columns) - {*COLUMNS, *OPTIONAL, "draw", "wording"})
    rows[others], rows["tier"] = rows[others].fillna(""), respell(rows["tier"])
    rows["_sweep"] = rows.groupby(["config", "benchmark"]).ngroup()
    rows["_question"] = rows.groupby(["_sweep", "video", "question"]).ngroup()
    _check_uniform(rows, parts)
    findings = settle_runs(rows)
    identity = [rows[name] for name in ("_question", "budget", "setting", "distance", "tier")]
    if (anonymous := rows["question"] == "").any():  # all that describes such a row tells it from the others
        identity += [rows[name].where(anonymous) for name in ("length", *others)]
    rows["_item"] = rows.groupby(identity, dropna=False).ngroup()
    if names.named("row") == "question":
        cause = "share a row number but differ in their wording; name the ids, or a {benchmark} in the path"
        _refuse_differing(rows[rows["wording"] != ""], ["_question"], "wording", parts, cause)
    durations = any(plain(part.heading_of.get("length", "")) == "duration" for part in parts)
    if durations and "length" not in names.given:
        _check_durations(rows[~anonymous], parts)
    for name in (varying := [name for name in others if _varies(rows, name)]):
        rows[name] = respell(rows[name])
    if varying := [name for name in varying if _varies(rows, name)]:
        message = f"columns that vary within a question were not kept: {some(varying, 8)}"
        findings.append(Note("", "columns", 0, message))
    if not rows["_item"].is_unique:
        _check_repeats(rows[rows.duplicated(_ANSWER, keep=False)], parts, others)
        repeated = rows.duplicated(_ANSWER)
        for config, number in rows.loc[repeated, "config"].value_counts().items():
            message = f"{count(number, 'exact repeat')} of another row counted once"
            findings.append(Note(str(config), "repeats", number, message))
        rows = rows[~repeated].sort_values(_ANSWER)
        rows[_COUNTS] = rows.groupby("_item")[_COUNTS].transform("sum")
        rows["length"] = rows.groupby("_item")["length"].transform("max")
        rows = rows.drop_duplicates("_item")
    stated = {
        "setting": (rows["setting"] != rows["budget"]).any(),
        "options": "options" in rows and rows["options"].notna().any(),
        "benchmark": (rows["benchmark"] != "").any(),
    }
    graded = any((part.rows["correct"] % 1 > 0).any() for part in parts)
    kept = [*COLUMNS, *filter(stated.get, OPTIONAL), *(name for name in others if name not in varying)]
    table = rows[kept].take(rows["_item"].to_numpy().argsort()).reset_index(drop=True)
    return (table if graded else table.astype({"correct": "int64"})), findings


def _varies(rows: pd.DataFrame, name: str) -> bool:
    return bool((rows[name].groupby(rows["_question"].where(rows["question"] != "")).nunique() > 1).any())


def _where(rows: pd.DataFrame, parts: list[Part]) -> str:
    places = zip(rows["_part"], rows["_row"], strict=True)
    return " and ".join(f"{parts[at].origin}, {parts[at].row_word} {row}" for at, row in places)


def _check_uniform(rows: pd.DataFrame, parts: list[Part]) -> None:
    """A configuration has one law on a benchmark, so the rows that enter it must all have the same things."""
    fitted, apart = rows["budget"] > 0, "name them apart with NAME=PATH"
    units = [unit for unit in rows["unit"].unique() if unit != "fraction"]
    for lacking, what, cure in (
        (rows["distance"].isna(), "no distance", "give --column distance=none --column answer_end=none"),
        (rows["length"].isna(), "no length", "add it with --annotations FILE, or give --column length=none"),
        (rows["tier"] == "", "no tier", "give --column tier=none"),
        (rows["question"] == "", "no ids", apart),
        *((rows["unit"] == unit, f"a count of {unit}", apart) for unit in units),
    ):
        having = rows["_sweep"][~lacking & fitted]
        if lacking.any() and len(having) and len(bad := rows[lacking & fitted & rows["_sweep"].isin(having)]):
            unlike = f"unlike other rows of {quote(bad['config'].iloc[0])} ({count(len(bad), 'such row')})"
            raise InputError(f"{_where(bad.head(1), parts)}: has {what}, {unlike}; {cure}")


def _check_durations(rows: pd.DataFrame, parts: list[Part]) -> None:
    """A column named `duration` is as often the model's running time as the video's length."""
    rows = rows.sort_values("_item")
    ratio = rows["length"] / rows.groupby(["_sweep", "video"])["length"].shift()
    if 2 * (changes := (ratio > SAME) | (ratio < 1 / SAME)).sum() > ratio.count():
        raise InputError(
            f"{_where(rows[changes].head(1), parts)}: `duration` changes from row to row of one video, as a "
            "running time would; if it is no length, give --column length=none, and if it is, "
            "--column length=duration"
        )


def _differing(rows: pd.DataFrame, keys: list[str], name: str) -> pd.DataFrame:
    """Two rows that share the keys and differ in a column, if there are any."""
    distinct = rows.drop_duplicates([*keys, name])
    return distinct[distinct.duplicated(keys, keep=False)].sort_values(keys, kind="stable").head(2)


def _refuse_differing(rows: pd.DataFrame, keys: list[str], name: str, parts: list[Part], cause: str) -> None:
    if len(pair := _differing(rows, keys, name)):
        raise InputError(f"{_where(pair, parts)}, for question {quote(pair['question'].iloc[0])}, {cause}")


def _check_repeats(rows: pd.DataFrame, parts: list[Part], others: list[str]) -> None:
    """Rows that share an id are repeats only if they can be shown to be the same question and answer."""
    cures = "name its id with --column question=HEADING, or number the rows with --column question=row"
    worded = rows[each(is_wording, rows["question"], bool)].reset_index(names="_place")
    cause = f"have the same wording and no id, so they may be different questions; {cures}"
    _refuse_differing(worded, [*_ANSWER, "_part"], "_place", parts, cause)
    for name in rows.columns.intersection(["wording", "task"]):
        cause = f"share an id but differ in their {name}; if ids start again in each part of the results, "
        cause += f"name that part with --column benchmark=HEADING or {{benchmark}} in the path; else {cures}"
        filled = rows[rows[name] != ""]
        _refuse_differing(filled.assign(**{name: respell(filled[name])}), _ANSWER, name, parts, cause)
    for name, what in zip(_COUNTS, ("outcomes", "trials", "replies"), strict=True):
        if len(pair := _differing(rows, _ANSWER, name)):
            row, (first, second) = pair.iloc[0], (parts[at].run.arguments for at in pair["_part"])
            apart = [other for other in others if pair[other].nunique() > 1 and pair[other].all()]
            if DISPLACED in pair and pair[DISPLACED].nunique() > 1:
                apart.append(parts[row["_part"]].heading_of.get(DISPLACED, "frames"))
            apart += [key for key in first | second if first.get(key) != second.get(key) and key not in apart]
            cure = "name the runs with NAME=PATH or {model} in the path, or add them with --column draw=row"
            if apart:
                cure = f"they differ in {some(apart)}: name that with --column strategy=HEADING, draw=HEADING"
                cure += f" or benchmark=HEADING{suggest_unit(apart)}"
            subject = f"question {quote(row['question'])}" if row["question"] else "the same cell"
            subject += f" of {quote(row['config'])} at budget {row['budget']:g}"
            raise InputError(f"{_where(pair, parts)}: {subject} has different {what}; {cure}")
