"""Studies among the sources of a fit. Their rows join the new ones, and their settings stand."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from io import IOBase
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.core.settings import Settings
from bayeslaw.core.spec import Spec
from bayeslaw.fits.fitted import Fitted
from bayeslaw.reading.read import read
from bayeslaw.reading.results import Results
from bayeslaw.reading.sources import files
from bayeslaw.storage.folder import ESTIMATES, STUDY


@dataclass(frozen=True)
class Inputs:
    """All rows to be fitted, and the studies that some of them came from."""

    results: Results
    studies: list[Fitted]

    def settings(self, **given: Any) -> Settings:
        """The first study's or the defaults, but for those that are given and not None."""
        usual = self.studies[0].settings if self.studies else Settings()
        given = {name: value for name, value in given.items() if value is not None}
        given["spec"] = Spec.load(given.get("spec", usual.spec))
        return replace(usual, **given)


def gather(*sources: Any, **reading: Any) -> Inputs:
    """Options for `reading` bear on new results alone, since they could change a study's rows."""
    if isinstance(sources[0], Inputs):
        return sources[0]
    given = list(_each(sources))
    studies = [source for source in given if isinstance(source, Fitted)]
    new = [source for source in given if not isinstance(source, Fitted)]
    if not studies:
        return Inputs(read(*new or [[]], **reading), [])
    units = {unit for study in studies for unit in study.results.table["unit"].unique()}
    if new and len(units) == 1 and not units & {"frames", "fraction"}:
        reading.setdefault("unit", units.pop())
    if reading:
        new = [read(*new or [[]], **reading)]
    return Inputs(read(*map(unsplit, studies), *new), studies)


def unsplit(study: Fitted) -> Results:
    """A study's results as they were read, before benchmarks and subgroups were named apart."""

    def plain(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(config=rows["model"] + ("/" + rows["strategy"]).where(rows["strategy"] != "", ""))

    return replace(study.results, table=plain(study.results.table), blind=plain(study.results.blind))


def _each(source: Any) -> Iterator[Any]:
    """The sources in any lists, with saved studies opened."""
    single = str | bytes | Mapping | pd.DataFrame | IOBase | Fitted
    if isinstance(source, Iterable) and not isinstance(source, single):
        for each in source:
            yield from _each(each)
    elif isinstance(source, str | os.PathLike) and _is_study(path := Path(os.path.expanduser(source))):  # noqa: PTH111
        from bayeslaw.storage.study_file import load  # loads xarray

        yield load(path, Fitted)
    else:
        yield source


def _is_study(path: Path) -> bool:
    """A folder that also holds results is one of results, so that `fit logs --out logs` can be run again."""
    if os.path.isfile(path / STUDY):  # noqa: PTH113 (never raises)
        return all(file.name == ESTIMATES for file in files(path))
    return path.suffix == ".nc"
