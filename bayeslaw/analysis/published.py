"""A ratio and gap from two published estimates, for those who have no rows."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from bayeslaw.analysis.contrast import Wording, contrast
from bayeslaw.core.draws import Value, tails
from bayeslaw.core.law import Array
from bayeslaw.core.streams import stream
from bayeslaw.core.wording import percent
from bayeslaw.errors import InputError

_DRAWS = 400_000


def compare_published(
    a: Sequence[float],
    b: Sequence[float],
    *,
    names: tuple[str, str] = ("A", "B"),
    level: float = 0.95,
    correlation: float = 0.0,
) -> pd.DataFrame:
    """Compare two published values of α, each given as (estimate, lower, upper) at `level`.

    Each is taken to be normal on either side of its estimate, with the spread that its bound on that side
    implies. The result is no better than those intervals, and its `assumptions` column says so.

    Args:
        a, b: The two values.
        names: What the sentences call them.
        level: The level of the published intervals, and of the result's.
        correlation: Between the two estimates.

    Returns:
        A row for the ratio and one for the gap.

    Example:
        >>> bl.compare_published((1.26, 1.06, 1.58), (0.17, 0.04, 0.34))["lower"].round(1).tolist()
        [3.6, 0.8]
    """
    if isinstance(names, str) or len(names) != 2:
        raise InputError(f"names is {names!r}; it takes two names")
    if not -1 <= correlation <= 1:
        raise InputError(f"correlation is {correlation!r}; it takes a number from -1 to 1")
    first, second = stream(0, "published").standard_normal((2, _DRAWS))
    second = correlation * first + np.sqrt(1 - correlation**2) * second
    z = NormalDist().inv_cdf(tails(level)[1])
    rows = contrast(Value.stack([_split(a, first / z), _split(b, second / z)]), level, Wording(*names))
    related = f"correlate at {correlation:g}" if correlation else "are independent"
    assumptions = (
        f"each published {percent(level)} interval holds and is normal on either side of its estimate, "
        f"that the two {related}, and that both were measured on the same questions and budgets"
    )
    table = pd.DataFrame(rows).assign(assumptions=assumptions)
    table.insert(0, "method", "published")
    return table.assign(sentence=table["sentence"] + f". This assumes that {assumptions}.")


def _split(published: Sequence[float], scores: Array) -> Value:
    three = len(published) == 3 and np.isfinite(published).all()
    if not three or not published[1] < published[0] < published[2]:
        raise InputError(f"{tuple(published)} is not (estimate, lower, upper) with the estimate inside")
    estimate, lower, upper = published
    spread = np.where(scores < 0, estimate - lower, upper - estimate)
    return Value(np.array(estimate), estimate + scores * spread)
