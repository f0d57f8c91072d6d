"""The rows that configurations have in common. α depends on which budgets and questions were run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.draws import Value
from bayeslaw.core.grouping import codes, levels
from bayeslaw.core.law import Array
from bayeslaw.design.sample import Sample
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit


@dataclass(frozen=True)
class Overlap:
    """Each configuration's sample on the common rows, and those rows in words."""

    samples: list[Sample]
    paired: bool
    rows: str


def overlap(fits: Sequence[Fit]) -> Overlap:
    """The shared questions at the shared budgets; with no shared questions, each one's own."""
    same_unit(fits)
    tables = [fit.sample.rows for fit in fits]
    if len({fit.sample.design_digest for fit in fits}) == 1:  # the usual case, and all pairs meet it often
        keeps, paired = [np.ones(len(tables[0]), dtype=bool)] * len(fits), fits[0].sample.has_ids
    else:
        keeps, paired = common(tables, by_budget=True)
    kept = tables[0]["budget"][keeps[0]].to_numpy()
    if not len(kept) or levels(kept).max() == 0:
        ran = [
            f"{fit.config} has {wording.budgets(fit.sample.rows['budget'], fit.form.unit)}" for fit in fits
        ]
        hint = "; compare their accuracy at a budget instead (frames= or budget=)"
        raise NotEstimableError(
            f"gains from frames need two shared budgets, but {wording.listing(ran)}{hint}"
        )
    samples = [fit.sample.restricted(k, fit.settings.spec.terms) for fit, k in zip(fits, keeps, strict=True)]
    where = wording.budgets(samples[0].rows["budget"], fits[0].form.unit)
    return Overlap(samples, paired, f"{describe([sample.rows for sample in samples], paired)} at {where}")


def same_unit(fits: Sequence[Fit]) -> None:
    if len({fit.form.unit for fit in fits}) > 1:
        units = wording.listing([f"{fit.config} in {fit.form.unit}" for fit in fits])
        raise NotEstimableError(f"budgets cannot be matched, as they are in different units: {units}")


def describe(tables: Sequence[pd.DataFrame], paired: bool) -> str:
    if paired:
        return wording.questions(tables[0], "shared ")
    return f"their own questions, unpaired ({'; '.join(wording.questions(table) for table in tables[:4])})"


def common(tables: Sequence[pd.DataFrame], by_budget: bool) -> tuple[list[Array], bool]:
    """Which rows of each table the others have too, and whether they share questions at all."""
    stack = pd.concat(
        [table[["video", "question", "tier", "distance", "length", "budget"]] for table in tables]
    )
    stack["level"] = levels(stack["budget"].to_numpy()) if by_budget else 0
    keys = [["video", "question"]]
    if (stack["tier"] != "").all():
        keys.insert(0, ["video", "question", "tier"])
    if stack["distance"].notna().all() and not stack["distance"].equals(stack["length"]):
        stack["distance"] = np.log10(stack["distance"]).round(3)
        keys.insert(len(keys) - 1, ["video", "question", "distance"])
    cuts = np.cumsum([len(table) for table in tables])[:-1]
    for key in [*(keys if (stack["video"] != "").all() else []), []]:
        parts = np.split(codes(stack, *key, "level"), cuts)
        everywhere = reduce(np.intersect1d, parts)
        if len(everywhere) or not key:
            break
    return [np.isin(part, everywhere) for part in parts], bool(key)


def coupled(values: Sequence[Value], paired: bool, seed: int) -> list[Value]:
    """Values whose draws can be set against each other. Unpaired ones must not share their randomness."""
    count = min(len(value.draws) for value in values)
    rng = np.random.default_rng([seed, 3])
    return [Value(v.estimate, (v.draws if paired else rng.permutation(v.draws))[:count]) for v in values]
