"""An answer: the draws of a value, and the phrase that turns them into results."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayeslaw.analysis.curve import Curve
from bayeslaw.analysis.result import Result, Row, phrases
from bayeslaw.analysis.scope import Group
from bayeslaw.core import wording
from bayeslaw.core.draws import MODEL_METHODS, Value, tails
from bayeslaw.core.key import BENCHMARK, Key, Labels
from bayeslaw.core.notes import MODEL, Note, remarks
from bayeslaw.core.resampling import stretches
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

Phrase = Callable[["Answer", float], list[Row]]  # from an answer and a level; a row's `sentence` is its claim


class Asked(NamedTuple):
    """Equal for answers to one question. It holds no NaN, which would equal nothing."""

    labels: Labels
    slot: int
    columns: tuple[tuple[str, Hashable], ...]


@dataclass(frozen=True)
class Answer:
    """One value that was asked for.

    Attributes:
        views: The configurations that it is about, as it sees them.
        quantity: What it is to the checks, whose warnings reach it by that name.
        asked: The columns that say what was asked, the method first.
        value: Its draws, on a scale on which benchmarks can be averaged.
        details: Columns that say what it rests on.
        basis: The same in words, which follow "This comes from".
        slot: Which of the distances and lengths it is at. Benchmarks may each have their own in a slot.
        tested: From the value, the number on which joint intervals and benchmarks are judged.
        ceiling: Where that is only a lower bound, the upper one.
        degrees: How many degrees of freedom its spread is estimated with.
        stretch: The factor by which its intervals must widen to hold jointly with others.
        curves: Those that it was read from.
        reread: Reads the same from other curves. The mean over benchmarks then asks the mean curve.
    """

    views: Sequence[View]
    quantity: str
    asked: Row
    value: Value
    phrase: Phrase
    details: Row = field(default_factory=dict)
    basis: str = ""
    notes: tuple[Note, ...] = ()
    slot: int = 0
    tested: Callable[[Value], Value] = lambda value: value
    ceiling: Callable[[Value], Value] | None = None
    degrees: float = np.inf
    stretch: float = 1.0
    curves: Sequence[Curve] = ()
    reread: Callable[[Sequence[Curve]], "Answer"] | None = None
    # `gathered` fills in the rest.
    keys: tuple[Key, ...] = ()
    labels: Labels = ()
    unit: str = ""
    measure: str = ""
    is_mean: bool = False

    @property
    def names(self) -> list[str]:
        """For a sentence, which starts with the labels and so need not repeat them."""
        return [str(key.without(*dict(self.labels))) for key in self.keys]

    @property
    def subject(self) -> str:
        """For one of the law's quantities, such as "α at 500 s"."""
        return wording.symbol(self.quantity) + wording.at_distance(self.asked["distance"])

    @property
    def why(self) -> str:
        """Why it has no value."""
        return wording.notes(*phrases(note for note in self.notes if note.level == "note"))

    @property
    def refusal(self) -> str:
        """The sentence for a pair that has no value."""
        return f"{' and '.join(self.names)} were not compared: {self.why}"

    def question(self, apart_from: str) -> Asked:
        """What it answers, whatever one column or label says."""
        labels = tuple(label for label in self.labels if label[0] != apart_from)
        stated = [name for name in self.asked if name not in ("distance", apart_from)]
        return Asked(labels, self.slot, tuple((k, self.asked[k]) for k in stated if pd.notna(self.asked[k])))


def gathered(
    study: Fitted, groups: Iterable[Group], answers: Callable[[Group], Iterable[Answer]], level: float
) -> list[Answer]:
    """Each group's answers with their cautions and, where there are several benchmarks, their means."""
    tails(level)
    every = [
        replace(
            answer,
            views=(),  # those of thousands of pairs would fill the memory
            notes=(*answer.notes, *(_cautions(study, answer) if answer.value.known else ())),
            keys=tuple(study.keys[view.config] for view in answer.views),
            labels=group.labels + answer.labels,
            unit=answer.views[0].unit,
            measure=study.measure,
        )
        for group in groups
        for answer in answers(group)
    ]
    return _with_means(study, every, level) if BENCHMARK in study.splits else every


def fields(answers: Iterable[Answer]) -> list[list[Answer]]:
    """Those that stand side by side, each at whatever budget: by benchmark, subgroup, distance and method."""
    alike: dict[Asked, list[Answer]] = {}
    for answer in answers:
        alike.setdefault(answer.question("budget"), []).append(answer)
    return list(alike.values())


def written(answers: Iterable[Answer], level: float) -> list[Result]:
    return [_result(answer, row, level) for answer in answers for row in answer.phrase(answer, level)]


def ask(
    study: Fitted,
    groups: Iterable[Group],
    answers: Callable[[Group], Iterable[Answer]],
    level: float,
    *,
    joint: bool = False,
) -> list[Result]:
    """Every question ends here. With `joint`, each method's intervals all hold at once."""
    every = gathered(study, groups, answers, level)
    return written(jointly(every, level, study.settings.seed) if joint else every, level)


def _result(answer: Answer, row: Row, level: float) -> Result:
    """A row that an answer's phrase gave, with its `sentence` and `note` taken out of the columns."""
    claim, notes, basis = row.pop("sentence", ""), (*remarks(row.pop("note", "")), *answer.notes), []
    if np.isnan(row["lower"]) and not notes:
        notes = remarks("these answers give no interval")
    if answer.basis and answer.value.known:
        bounded = 0 < abs(row["estimate"]) < np.inf or row["lower"] < 0 < row["upper"]
        joint = " holds jointly with the others, and" if answer.stretch > 1 else ""
        interval = f"The {wording.percent(level)} interval{joint}"
        subject = interval if bounded and not np.isnan(row["lower"]) else "This"
        basis.append(f"{subject} comes from {answer.basis}.")
    if answer.is_mean and answer.details["disagree"]:
        basis.append("The benchmarks disagree, so quote each one.")
    columns = answer.asked | row | {name: value for name, value in answer.details.items() if name not in row}
    return Result(answer.keys, columns, claim, " ".join(basis), notes, answer.labels, answer.is_mean)


def jointly(answers: Sequence[Answer], level: float, seed: int) -> list[Answer]:
    """Stretch each method's intervals until all of them hold at once with probability `level`."""
    by_method: dict[str, dict[int, Value]] = {}
    for index, answer in enumerate(answers):
        tested = answer.tested(answer.value)
        if len(tested.sound) and tested.sound.std() > 1e-12:
            by_method.setdefault(answer.asked["method"], {})[index] = tested
    stretched = list(answers)
    for values in by_method.values():
        degrees = np.array([answers[index].degrees for index in values])
        factors = stretches([value.draws for value in values.values()], degrees, level, seed)
        for index, factor in zip(values, factors, strict=True):
            stretched[index] = replace(answers[index], stretch=float(factor))
    return stretched


def _cautions(study: Fitted, answer: Answer) -> list[Note]:
    """The warnings of the checks that reach it."""
    method, reaching = answer.asked["method"], []
    model = {MODEL} if method in MODEL_METHODS else set()
    for view in answer.views:
        for check in view.fit.checks.values():
            warns = check.status != "pass" and check.caution
            bears = warns and {answer.quantity, method} & set(check.affects)
            if bears and (set(check.needs) <= model or set(check.needs) <= model | view.conditions):
                reaching.append(Note(view.config, check.name, 0, check.caution, check.status))  # type: ignore[arg-type]
    return reaching


def _with_means(study: Fitted, answers: list[Answer], level: float) -> list[Answer]:
    # For each thing that was asked: each configuration's answers, by benchmark, as places in `answers`.
    alike: dict[tuple[Asked, tuple[Key, ...]], dict[tuple[Key, ...], dict[str, int]]] = {}
    run_on: dict[tuple[Key, ...], set[str]] = {}
    for index, answer in enumerate(answers):
        if (benchmark := dict(answer.labels).get(BENCHMARK)) is not None:
            keys = tuple(key.without(BENCHMARK) for key in answer.keys)
            asked = answer.question(BENCHMARK), keys if len(keys) > 1 else ()  # a pair stands beside no other
            alike.setdefault(asked, {}).setdefault(keys, {})[benchmark] = index
            run_on.setdefault(keys, set()).add(benchmark)
    means, disagreeing = [], set()
    for (_, pair), side_by_side in alike.items():
        # Means stand beside each other, so they are over the same benchmarks, and the same at every budget.
        common = _in_all([run_on[pair]] if pair else list(run_on.values()))
        valued = [
            {on for on, k in parts.items() if answers[k].value.known} for parts in side_by_side.values()
        ]
        known = common & _in_all(valued)
        for parts in side_by_side.values():
            over = sorted(common if answers[min(parts.values())].reread or len(known) < 2 else known)
            if len(over) < 2 or not set(over) <= set(parts):
                continue
            left_out = sorted(set(parts) - set(over))
            if mean := _mean(study, [answers[parts[on]] for on in over], left_out, level):
                means.append((min(parts.values()), mean))
                disagreeing |= {parts[on] for on in over if mean.details["disagree"]}
    marked = [replace(a, details=a.details | {"disagree": k in disagreeing}) for k, a in enumerate(answers)]
    return marked + [mean for _, mean in sorted(means, key=lambda pair: pair[0])]


def _in_all(benchmarks: list[set[str]]) -> set[str]:
    """Those common to the configurations that have enough for a mean."""
    several = [each for each in benchmarks if len(each) > 1]
    return set.intersection(*several) if several else set()


def _mean(study: Fitted, parts: list[Answer], left_out: list[str], level: float) -> Answer | None:
    """Benchmarks weigh equally, whatever their size."""
    first, names = parts[0], [dict(part.labels)[BENCHMARK] for part in parts]
    values = [part.value for part in parts]
    if first.asked["method"] == "wls-cell":  # resamples of cells pair by position, which here means nothing
        values = [Value(value.estimate, np.roll(value.draws, k, axis=0)) for k, value in enumerate(values)]
    if first.reread:
        curves = [Curve.mean(side) for side in zip(*(part.curves for part in parts), strict=True)]
        if not all(len(curve.budgets) for curve in curves):
            return None
        mean = first.reread(curves)
        if mean.value.estimate.ndim:  # one that runs along budgets is compared on those of the mean
            sides = [[part.cut(curve.budgets) for part in curve.parts] for curve in curves]
            values = [first.reread(each).value for each in zip(*sides, strict=True)]
    else:
        asked, details = (_common([getattr(part, name) for part in parts]) for name in ("asked", "details"))
        mean = replace(first, value=Value.mean(values), asked=asked, details=details, notes=())
    disagree = mean.value.known and _disagree(mean, values, level)
    remark = f"the mean leaves out {wording.some(left_out)}, where some have no value" if left_out else ""
    if lacking := [name for name, part in zip(names, parts, strict=True) if not part.value.known]:
        remark = f"there is no estimate on {wording.some(lacking)}"
    elif not mean.value.known:
        remark = mean.why
    elif bare := [name for name, part in zip(names, parts, strict=True) if not len(part.value.draws)]:
        remark = wording.notes(remark, f"there is no interval on {wording.some(bare)}")
    own_distances = mean.asked.get("distance") != first.asked.get("distance", 0) > 0
    apart = ", each at its own median distance" if own_distances else ""
    return replace(
        mean,
        details=mean.details | {"disagree": disagree},
        basis=f"{wording.listing(names)}, weighted equally{apart}",
        notes=(
            *remarks(remark, "the benchmarks disagree" if disagree else ""),
            *(note for part in parts for note in part.notes if note.level != "note"),
        ),
        keys=tuple(key.on(study.mean) for key in first.keys),
        labels=((BENCHMARK, study.mean), *(label for label in first.labels if label[0] != BENCHMARK)),
        slot=first.slot,
        unit=first.unit,
        measure=first.measure,
        is_mean=True,
    )


def _common(rows: list[Row]) -> Row:
    """What the benchmarks' columns come to in their mean."""
    common: Row = {}
    for name, first in rows[0].items():
        if isinstance(first, bool | np.bool_):
            common[name] = any(row[name] for row in rows)
        elif all(row[name] == first for row in rows):
            common[name] = first
        else:
            common[name] = "" if isinstance(first, str) else np.nan
    return common


def _disagree(like: Answer, values: Sequence[Value], level: float) -> bool:
    """Whether some two benchmarks differ, allowing for the number of such comparisons."""
    least = Value.stack([like.tested(value) for value in values]).draws
    most = Value.stack([like.ceiling(value) for value in values]).draws if like.ceiling else least
    if not least.size:
        return False
    above = (least[..., :, None] > most[..., None, :]).mean(axis=0)
    comparisons = above.size * (len(values) - 1) / len(values)
    return bool(above.max() > 1 - (1 - level) / comparisons)
