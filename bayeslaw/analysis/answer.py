"""An answer: draws of a value, and how to write them as rows. Every question ends in `table`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis.joint import stretches
from bayeslaw.analysis.scope import Group
from bayeslaw.core import wording
from bayeslaw.core.draws import Value, tails
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.law import Array
from bayeslaw.core.resampling import fingerprint
from bayeslaw.core.streams import stream
from bayeslaw.design.grid import joining
from bayeslaw.design.splitting import label
from bayeslaw.fits.fitted import Fitted

Row = dict[str, Any]
Writer = Callable[["Answer", float], list[Row]]
MEAN = "mean"  # what the benchmark column holds in the rows that average them


@dataclass(frozen=True)
class Answer:
    """One value that was asked for.

    Attributes:
        names: The configurations that it is about.
        place: The columns that say what was asked, such as the method and the distance.
        value: Its draws, on a scale on which benchmarks can be averaged.
        write: Turns the answer and a level into rows. A row's `sentence` has no full stop yet.
        details: Columns that say what it rests on.
        basis: The same in words.
        cautions: What checks have to say about it.
        unit: The unit of the budgets.
        budgets: For a value that runs along budgets, those.
        claim: From the value, the number that is claimed, which joint intervals and benchmarks are judged on.
        ceiling: Where the claim is only a lower bound, the upper one.
        degrees: How many degrees of freedom its spread is estimated with.
        stretch: The factor by which its intervals must widen to hold jointly with others.
        asked: Whatever else was asked and is in no column of `place`.
        labels: The benchmark and subgroup that it lies in.
    """

    names: tuple[str, ...]
    place: Row
    value: Value
    write: Writer
    details: Row = field(default_factory=dict)
    basis: str = ""
    note: str = ""
    cautions: tuple[str, ...] = ()
    unit: str = "frames"
    budgets: Array | None = None
    claim: Callable[[Value], Value] = lambda value: value
    ceiling: Callable[[Value], Value] | None = None
    degrees: float = np.inf
    stretch: float = 1.0
    asked: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)


def table(
    study: Fitted,
    groups: Iterable[Group],
    answers: Callable[[Group], Iterable[Answer]],
    level: float,
    simultaneous: bool = False,
) -> pd.DataFrame:
    """The answers for each group and, where there are several benchmarks, their mean."""
    tails(level)
    found = [
        replace(answer, labels={**group.labels, **answer.labels})
        for group in groups
        for answer in answers(group)
    ]
    found = _with_means(study, found, level)
    return frame(
        study, _jointly(found, level, study.settings.seed) if simultaneous else found, level, simultaneous
    )


def frame(study: Fitted, answers: Iterable[Answer], level: float, simultaneous: bool = False) -> pd.DataFrame:
    kind = "interval holds jointly with the others, and" if simultaneous else "interval"
    rows = [
        _row(answer, row, f"{wording.percent(level)} {kind}")
        for answer in answers
        for row in answer.write(answer, level)
    ]
    return marked(study, pd.DataFrame(rows))


def marked(study: Fitted, rows: pd.DataFrame) -> pd.DataFrame:
    """A table that says so if its answers are simulated."""
    if not study.results.simulated:
        return rows
    if "sentence" in rows:
        rows = rows.assign(sentence="Simulated: " + rows["sentence"].astype("str"))
    return rows.assign(simulated=True)


def _row(answer: Answer, own: Row, interval: str) -> Row:
    names = (
        {}
        if "config" in own
        else dict(zip(["config"] if len(answer.names) == 1 else "ab", answer.names, strict=True))
    )
    row = names | {key: own[key] for key in own if key == "config"} | answer.place | own
    row |= {key: value for key, value in answer.details.items() if key not in own}
    row["note"] = wording.notes(own.get("note", ""), answer.note, *answer.cautions)
    if "sentence" in own:
        parts = [f"{_where(answer.labels)}{row.pop('sentence')}."]
        if answer.basis and answer.value.known:
            shown = 0 < abs(own["estimate"]) < np.inf or own["lower"] < 0 < own["upper"]
            opening = f"The {interval}" if shown and not np.isnan(row["lower"]) else "This"
            parts.append(f"{opening} comes from {answer.basis}.")
        if answer.details.get("disagree") and answer.labels.get(BENCHMARK) == MEAN:
            parts.append("The benchmarks disagree, so quote each one.")
        if answer.cautions:
            parts.append(f"Caution: {'; '.join(answer.cautions)}.")
        row["sentence"] = " ".join(parts)
        for (
            value
        ) in answer.labels.values():  # the sentence starts with them, so the names need not repeat them
            row["sentence"] = row["sentence"].replace(label("", value), "")
    return row | {
        f"by_{column}" if column in row else column: value for column, value in answer.labels.items()
    }


def _where(labels: Mapping[str, str]) -> str:
    parts = [f"{column} {value}" for column, value in labels.items() if column != BENCHMARK]
    if BENCHMARK in labels:
        parts.insert(0, "average over the benchmarks" if labels[BENCHMARK] == MEAN else labels[BENCHMARK])
    return f"{'On' if BENCHMARK in labels else 'In'} {', '.join(parts)}: " if parts else ""


def _with_means(study: Fitted, answers: list[Answer], level: float) -> list[Answer]:
    if BENCHMARK not in study.splits:
        return answers
    alike: dict[str, dict[int, Answer]] = {}
    present: dict[tuple[str, ...], set[str]] = {}
    for index, answer in enumerate(answers):
        if BENCHMARK in answer.labels:
            names = tuple(study.name_without(name, [BENCHMARK]) for name in answer.names)
            key = repr((names, answer.place, answer.asked, {**answer.labels, BENCHMARK: ""}))
            alike.setdefault(key, {})[index] = replace(answer, names=names)
            present.setdefault(names, set()).add(answer.labels[BENCHMARK])
    means, disagreeing = [], set()
    for parts in alike.values():
        own = list(parts.values())
        # A mean over some of the benchmarks at one budget and others at the next would be no curve.
        whole = "budget" not in own[0].place or len(own) == len(present[own[0].names])
        if whole and (mean := _mean(own, level, study.settings.seed)):
            means.append(mean)
            disagreeing |= set(parts) if mean.details["disagree"] else set()
    return [
        replace(a, details=a.details | {"disagree": k in disagreeing}) for k, a in enumerate(answers)
    ] + means


def _mean(answers: Sequence[Answer], level: float, seed: int) -> Answer | None:
    """Benchmarks weigh equally, whatever their size."""
    parts = [answer for answer in answers if answer.value.known]
    if len(answers) < 2:
        return None
    if len(parts) < 2:
        blank = next(answer for answer in answers if not answer.value.known)
        labels, details = {**blank.labels, BENCHMARK: MEAN}, blank.details | {"disagree": False}
        return replace(
            blank, labels=labels, details=details, note="fewer than two benchmarks have an estimate"
        )
    values, budgets = [apart(part.value, part.labels[BENCHMARK], seed) for part in parts], None
    if parts[0].budgets is not None:
        own = [np.asarray(part.budgets) for part in parts]
        if not len(budgets := overlap_of(own)):
            return None
        joins = [joining(knots, budgets) for knots in own]
        values = [Value(v.estimate @ join, v.draws @ join) for v, join in zip(values, joins, strict=True)]
    first, names = parts[0], [part.labels[BENCHMARK] for part in parts]
    details = {key: _common([part.details[key] for part in parts]) for key in first.details}
    details["disagree"] = _disagree(first, values, level)
    lacking = [f"no estimate on {answer.labels[BENCHMARK]}" for answer in answers if not answer.value.known]
    return replace(
        first,
        value=Value.stack(values).map(lambda stacked: stacked.mean(axis=-1)),
        labels={**first.labels, BENCHMARK: MEAN},
        details=details,
        basis=f"{wording.listing(names)}, weighted equally",
        note=wording.notes(*lacking, "the benchmarks disagree" if details["disagree"] else ""),
        cautions=tuple(dict.fromkeys(caution for part in parts for caution in part.cautions)),
        budgets=budgets,
    )


def apart(value: Value, name: str, seed: int) -> Value:
    """Draws that share no randomness with those under another name, even where video ids collide."""
    return value.shuffled(stream(seed, "unpaired", fingerprint(np.frombuffer(name.encode(), np.uint8))))


def overlap_of(budgets: Sequence[Array]) -> Array:
    """Every budget of several curves that lies within the range of all."""
    every = np.unique(np.concatenate(budgets))
    return every[(every >= max(own[0] for own in budgets)) & (every <= min(own[-1] for own in budgets))]


def _common(values: list[Any]) -> Any:
    """What the benchmarks' values of a column come to in their mean."""
    if isinstance(values[0], bool | np.bool_):
        return any(values)
    if all(value == values[0] for value in values):
        return values[0]
    return "" if isinstance(values[0], str) else np.nan


def _disagree(like: Answer, values: Sequence[Value], level: float) -> bool:
    """Whether some two benchmarks differ, allowing for the number of such comparisons."""
    least, most = (
        Value.stack([read(value) for value in values]).draws
        for read in (like.claim, like.ceiling or like.claim)
    )
    if not least.size:
        return False
    above = (least[..., :, None] > most[..., None, :]).mean(axis=0)
    comparisons = above.size * (len(values) - 1) / len(values)
    return bool(above.max() > 1 - (1 - level) / comparisons)


def _jointly(answers: list[Answer], level: float, seed: int) -> list[Answer]:
    """Stretch each method's intervals until all of them hold at once with probability `level`."""
    claims: dict[str, dict[int, Array]] = {}
    for index, answer in enumerate(answers):
        claim = answer.claim(answer.value)
        if len(claim.sound) and claim.sound.std() > 1e-12:
            claims.setdefault(answer.place["method"], {})[index] = claim.draws
    found = list(answers)
    for own in claims.values():
        degrees = np.array([answers[index].degrees for index in own])
        for index, stretch in zip(own, stretches(list(own.values()), degrees, level, seed), strict=True):
            found[index] = replace(answers[index], stretch=float(stretch))
    return found
