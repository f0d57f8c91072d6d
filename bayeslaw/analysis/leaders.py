"""The two most accurate configurations of each benchmark and subgroup, each at its best budget."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeslaw.analysis import accuracy, answer, rivals, scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.curve import Curve
from bayeslaw.analysis.firmness import CLEAR
from bayeslaw.analysis.reading_off import Curves, Readout
from bayeslaw.analysis.result import Result, results
from bayeslaw.core.key import BENCHMARK
from bayeslaw.fits.fitted import Fitted


class Contest(NamedTuple):
    """The winner against the next. Its gaps are read from the very curves by which the two were picked.

    Attributes:
        lead: The gap at their best budgets.
        at_equal_budgets: The gap at each budget that both were run at.
        saving: With the one that needs less first. None unless both have several budgets.
    """

    lead: Result
    at_equal_budgets: list[Result]
    saving: Result | None


def contests(study: Fitted) -> list[Contest]:
    """One for each benchmark, subgroup and unit that has two curves, and then those of the means."""

    def heights(curve: Curve) -> list[Readout]:
        return [Readout(lambda curve: curve.heights, lambda *_: [], {"unit": curve.view.unit})]

    read = partial(Curves(study).read, readouts=heights)
    curves = answer.gathered(study, scope.each(study, None, None), read, CLEAR)
    curves = [curve for curve in curves if curve.value.known]
    ranked = (sorted(field, key=lambda curve: -curve.value.estimate.max()) for field in answer.fields(curves))
    return [_contest(study, field[0], field[1]) for field in ranked if len(field) > 1]


def _contest(study: Fitted, first: Answer, second: Answer) -> Contest:
    curves = [first.curves[0], second.curves[0]]

    def gap(budgets: Sequence[float]) -> Result:
        pair = accuracy.gap(budgets, None, *curves)[0](curves)
        notes = (*pair.notes, *(note for note in (*first.notes, *second.notes) if note.kind))
        pair = replace(pair, keys=first.keys + second.keys, labels=first.labels, unit=first.unit, notes=notes)
        (row,) = answer.written([replace(pair, basis=pair.basis or first.basis)], CLEAR)
        return replace(row, is_mean=first.is_mean)

    lead = gap([curve.budgets[curve.heights.estimate.argmax()] for curve in curves])
    if min(len(curve.budgets) for curve in curves) < 2:
        return Contest(lead, [], None)
    a, b = (str(key.without(BENCHMARK) if first.is_mean else key) for key in lead.keys)
    saving = results(rivals.saving, study, a, b)[-1]
    if saving["estimate"] < 1 or saving["upper"] < 1:
        saving = results(rivals.saving, study, b, a)[-1]
    return Contest(
        lead, [gap([at, at]) for at in np.intersect1d(curves[0].budgets, curves[1].budgets)], saving
    )
