"""Several configurations on one common set of rows: their ranks, and the trend across a family's sizes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from bayeslaw.analysis import answer, scope, shared
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.compare import Asked
from bayeslaw.analysis.doubts import cautions
from bayeslaw.analysis.quantities import extrapolated, obstacle, value_of
from bayeslaw.analysis.summary import taken
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.design.regressions import Floor
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted

_SIZE = re.compile(r"(?<![A-Za-z\d.])(\d+(?:\.\d+)?)([BM])(?![A-Za-z])", re.IGNORECASE)


def _side_by_side(
    study: Fitted,
    groups: Sequence[scope.Group],
    asked: Asked,
    write: answer.Writer,
    claim: Callable[[Value], Value],
    level: float,
) -> pd.DataFrame:
    """One answer that holds every configuration's value, and one for each that has none, saying why."""

    def answers(group: scope.Group) -> Iterator[Answer]:
        methods = [study.methods[-1]] if asked.method is None else scope.methods(group.views, asked.method)
        for distance, method in product(asked.distances, methods):
            place = {"method": method, "quantity": asked.of, "distance": distance}
            reasons = {view: obstacle(view, method, asked.of) for view in group.views}
            able = [view for view, why in reasons.items() if not why]
            if len(able) < 2 and len(groups) == 1:
                raise NotEstimableError(
                    f"this needs two configurations with an estimate of {asked.of}; there are {len(able)}"
                )
            if len(able) > 1:
                common = shared.for_laws(able)
                if why := wording.notes(*(obstacle(view, method, asked.of) for view in common.views)):
                    raise NotEstimableError(f"on the rows common to all, {why}")
                notes = [f"{view.config}: {note}" for view in common.views if (note := view.law(method).note)]
                yield Answer(
                    tuple(view.config for view in able),
                    place,
                    Value.stack(
                        common.coupled([value_of(view, method, asked.of, distance) for view in common.views])
                    ),
                    write,
                    {
                        "extrapolated": any(
                            extrapolated(view.form, asked.of, distance) for view in common.views
                        )
                    },
                    f"{common.basis}{taken(common.views[0])}",
                    wording.notes(*notes, common.note, asked.note),
                    cautions(study, common.views, asked.of, method),
                    claim=claim,
                )
            for view, why in reasons.items():
                if why or len(able) < 2:
                    yield Answer(
                        (view.config,),
                        place,
                        Value.missing(),
                        lambda *_: [{}],
                        note=why or "no other has an estimate",
                    )

    return answer.table(study, groups, answers, level)


def _centred(values: Value) -> Value:
    return values.map(lambda each: each - each.mean(axis=-1, keepdims=True))


def ranks(
    study: Fitted,
    distance: Numbers | None = None,
    *,
    configs: Sequence[str] | None = None,
    of: str = "alpha",
    adjust: Names | None = None,
    floor: Floor | None = None,
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    asked, lens = Asked.checked(study, of, distance, method), scope.lens(study.results.table, adjust, floor)
    groups = [group.through(lens) for group in scope.together(study, configs, by)]
    return _side_by_side(study, groups, asked, _rank_rows, _centred, level)


def _rank_rows(found: Answer, level: float) -> list[Row]:
    """Rank 1 has the greatest value, and ties are shared."""
    draws, rows = found.value.sound, []
    if not len(draws):
        raise NotEstimableError(f"{found.place['method']} has no draws to rank: {found.note}")
    places = np.arange(draws.shape[1])
    for k, name in enumerate(found.names):
        above, tied = (
            test(draws, draws[:, [k]]).sum(axis=1, keepdims=True) for test in (np.greater, np.equal)
        )
        chances = (((places >= above) & (places < above + tied)) / tied).mean(axis=0)
        sentence = (
            f"{name} most probably ranks {chances.argmax() + 1} of {len(places)}"
            f"{wording.at_distance(found.place['distance'])} (probability {chances.max():.2f}), with "
            f"{wording.symbol(found.place['quantity'])} of {wording.with_interval(found.value[k].row(level))}"
        )
        row = {"config": name, **found.value[k].row(level), "mean_rank": chances @ (places + 1)}
        rows.append(row | {f"rank_{place + 1}": chances[place] for place in places} | {"sentence": sentence})
    return sorted(rows, key=lambda row: row["mean_rank"])


def sizes(configs: Sequence[str], family: str) -> dict[str, float]:
    """The configurations of a family, with the size in billions that each name gives, as in "-8B".

    The family's name must stand whole: "InternVL3" takes in neither InternVL3.5 nor "InternVL3Pro".
    """
    whole = re.compile(
        rf"(?<![A-Za-z\d]){re.escape(family)}(?![A-Za-z\d]|\.\d)"
        if family[-1:].isalnum()
        else re.escape(family),
        re.IGNORECASE,
    )
    found = {}
    for name in configs:
        if whole.search(name) and (match := _SIZE.search(name)):
            found[name] = float(match[1]) / (1000 if match[2] in "Mm" else 1)
    return found


def family(
    study: Fitted,
    members: str | Mapping[str, float],
    distance: Numbers | None = None,
    *,
    of: str = "alpha",
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    if isinstance(members, str):
        members = sizes(
            list(dict.fromkeys(study.name_without(name, study.splits) for name in study)), members
        )
    if not isinstance(members, Mapping):
        raise InputError(f"members is {members!r}; it takes a family's name, or {{name: size}}")
    given = {name: arguments.one(size, "a size") for name, size in members.items()}
    if len(set(given.values())) < 2:
        raise InputError(f"a family needs two sizes, but this has {given or 'none'}; give {{name: size}}")
    size = {
        spelling: value
        for name, value in given.items()
        for fit in scope.named(study, name)
        for spelling in (fit.config, study.name_without(fit.config, ["benchmark"]))
    }
    groups = scope.together(study, sorted(given, key=given.__getitem__), by)
    table = _side_by_side(
        study,
        groups,
        Asked.checked(study, of, distance, method),
        partial(_family_rows, size=size),
        _centred,
        level,
    )
    table.insert(1, "size", table["config"].map(size))
    return table


def _family_rows(found: Answer, level: float, size: Mapping[str, float]) -> list[Row]:
    """A row per member, then the least-squares trend per tenfold size."""
    logs = np.log10([size[name] for name in found.names])
    if np.ptp(logs) == 0:
        raise NotEstimableError("only one size in the family has an estimate")
    weights = (logs - logs.mean()) / ((logs - logs.mean()) ** 2).sum()
    trend = found.value.map(lambda values: values @ weights)
    row = trend.row(level)
    sentence = (
        f"Ten times the parameters change {wording.symbol(found.place['quantity'])}"
        f"{wording.at_distance(found.place['distance'])} by {wording.with_interval(row)} "
        f"across these {len(logs)} configurations"
    )
    members: list[Row] = [{"config": name, **found.value[k].row(level)} for k, name in enumerate(found.names)]
    for member in members:
        member["sentence"] = (
            f"{member['config']} has {wording.symbol(found.place['quantity'])} "
            f"of {wording.with_interval(member)}"
        )
    return [
        *members,
        {"config": "trend", "quantity": "trend", **row, "p_greater": trend.p_positive, "sentence": sentence},
    ]
