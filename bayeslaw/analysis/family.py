"""The trend of α across the sizes of one family of models."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from bayeslaw.analysis import answer, scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.compare import LawComparison
from bayeslaw.analysis.ranking import on_common_rows
from bayeslaw.analysis.result import Result, Row, question
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.core.key import Key
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted

_SIZE = re.compile(r"(?<![A-Za-z\d.])(\d+(?:\.\d+)?)([BM])(?![A-Za-z])", re.IGNORECASE)


def sizes(names: Iterable[str], family: str) -> dict[str, float]:
    """The configurations of a family, with the size in billions that each name gives, as in "-8B".

    The family's name must stand whole: "InternVL3" takes in neither InternVL3.5 nor "InternVL3Pro".
    """
    pattern = re.escape(family)
    if family[-1:].isalnum():
        pattern = rf"(?<![A-Za-z\d]){pattern}(?![A-Za-z\d]|\.\d)"
    matches = {name: _SIZE.search(name) for name in names if re.search(pattern, name, re.IGNORECASE)}
    return {name: float(size[1]) / (1000 if size[2] in "Mm" else 1) for name, size in matches.items() if size}


@question
def family(
    study: Fitted,
    members: str | Mapping[str, float],
    distance: Numbers | None = None,
    *,
    of: str = "alpha",
    by: str | None = None,
    method: Names = scope.TRUSTED,
    level: float = 0.95,
) -> list[Result]:
    """α across one family's sizes, and its trend for ten times the parameters.

    Args:
        members: {name: size}, or the family's name, as in "Qwen3-VL" for "Qwen3-VL-8B".
        distance, of, by, method, level: As for `ranks`.

    Returns:
        A row per member, and one for the "trend".

    Example:
        >>> study.family({"A": 2, "B": 8})["config"].tolist()
        ['A', 'B', 'trend']
    """
    if isinstance(members, str):
        members = sizes((key.name for key in study.keys.values()), members)
    if not isinstance(members, Mapping):
        raise InputError(f"members is {members!r}; it takes a family's name, or {{name: size}}")
    given = {name: arguments.one(size, "a size") for name, size in members.items()}
    if len(set(given.values())) < 2:
        raise InputError(f"a family needs two sizes, but this has {given or 'none'}; give {{name: size}}")
    size = {study.keys[fit.config]: given[name] for name in given for fit in scope.named(study, name)}
    size |= {key.on(study.mean): value for key, value in size.items()}
    groups = scope.together(study, sorted(given, key=given.__getitem__), by)
    asked, every = LawComparison(study, of, distance, method or scope.TRUSTED), []
    answers = partial(on_common_rows, asked, alone=len(groups) == 1)
    for field in answer.fields(answer.gathered(study, groups, answers, level)):
        every += [replace(member, asked={"size": size[member.keys[0]]} | member.asked) for member in field]
        able = [member for member in field if member.value.known]
        logs = np.log10([size[member.keys[0]] for member in able])
        if len(set(logs)) > 1:
            weights = (logs - logs.mean()) / ((logs - logs.mean()) ** 2).sum()
            slope = Value.stack([member.value for member in able]).map(partial(np.dot, b=weights))
            notes = tuple(note for member in able for note in member.notes)
            phrase = partial(_trend, count=len(able))
            every.append(replace(able[0], keys=(Key("trend"),), value=slope, notes=notes, phrase=phrase))
        elif len(groups) == 1:
            raise NotEstimableError("only one size in the family has an estimate")
    return answer.written(every, level)


def _trend(slope: Answer, level: float, count: int) -> list[Row]:
    row: Row = slope.value.row(level)
    sentence = f"Ten times the parameters change {slope.subject} by {wording.with_interval(row)}"
    row |= {"size": np.nan, "quantity": "trend", "p_greater": slope.value.p_positive}
    return [row | {"sentence": f"{sentence} across these {count} configurations"}]
