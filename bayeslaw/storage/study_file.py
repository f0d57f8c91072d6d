"""A study as one netCDF file."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from bayeslaw.core import netcdf
from bayeslaw.core.law import Form
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.job import Estimates, add_posterior
from bayeslaw.fits.runner import Fitter, key
from bayeslaw.reading.results import Finding, Results
from bayeslaw.storage import cache, format_1
from bayeslaw.version import __version__, build

FORMAT_VERSION = 2
MAX_BYTES = 2**36  # of arrays, as the file declares them
_PLACE = "place in answers"


def save(study: Fitted, path: str | Path) -> Path:
    results, settings = study.results, study.settings
    keys = {config: key(fit.sample, settings) for config, fit in study.fits.items()}
    # Each fit's rows and form are stored, not derived again, so that later rules cannot change an old study.
    configs = [
        {"key": keys[config], "form": asdict(fit.form), "findings": list(map(asdict, fit.sample.findings))}
        for config, fit in study.fits.items()
    ]
    contents = {
        "by": study.by,
        "splits": study.splits,
        "own_model": study.own_model,
        "simulated": results.simulated,
        "findings": list(map(asdict, results.findings)),
        "cautions": {config: list(map(asdict, notes)) for config, notes in sorted(study.cautions.items())},
        "configs": configs,
    }
    attrs = {"format": "bayeslaw study", "format_version": FORMAT_VERSION, "bayeslaw_version": __version__}
    attrs |= {"settings": settings.to_json(), "seed": settings.seed}
    fitted = [
        fit.sample.rows[["config", "distance", "length"]].assign(**{_PLACE: fit.sample.places})
        for fit in study.fits.values()
    ]
    groups = {
        "/": xr.Dataset({"contents": _text(contents)}, attrs=attrs),
        "table": _from_frame(results.table),
        "fitted_rows": _from_frame(pd.concat(fitted)),
    }
    if len(results.blind):
        groups["blind"] = _from_frame(results.blind)
    for config, fit in study.fits.items():
        groups |= cache.groups(
            keys[config], Estimates(fit.laws, fit.posterior), study.builds.get(config, build())
        )
    netcdf.write(path, groups)
    return Path(path)


def file_of(path: str | Path) -> Path:
    return Path(path) / "study.nc" if Path(path).is_dir() else Path(path)


def load[S: Fitted](path: str | Path, kind: type[S]) -> S:
    """Open a study's file, or the folder that holds `study.nc`, as a `kind` of study."""
    path = file_of(path)
    with netcdf.opened(path) as tree:
        if (version := tree.attrs["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{path}: has format version {version}, which needs a newer bayeslaw")
        if tree.nbytes > MAX_BYTES:
            raise InputError(f"{path}: holds more than {MAX_BYTES >> 30} GiB, the limit for a study")
        contents, settings = json.loads(tree["contents"].item()), tree.attrs["settings"]
        table, fitted = (_to_frame(tree[name].to_dataset()) for name in ("table", "fitted_rows"))
        if version == 1:
            contents, settings = format_1.contents(contents), format_1.settings(settings)
            fitted[_PLACE] = format_1.places(table, fitted)
        settings = Settings.from_json(settings)
        answers = {name: rows.reset_index(drop=True) for name, rows in table.groupby("config", sort=False)}
        fits, builds = {}, {}
        for (name, rows), stored in zip(
            fitted.groupby("config", sort=False), contents["configs"], strict=True
        ):
            sample, node = _sample(answers[name], rows, stored), tree["fits"].children[stored["key"]]
            found = cache.estimates(node, sample, settings)
            fits[str(name)] = Fit(sample, settings, found.laws, answers[name], found.posterior)
            if settings.hierarchical and "posterior" not in found.laws:
                add_posterior(fits[str(name)])
            builds[str(name)] = node.attrs["build"]
        blind = _to_frame(tree["blind"].to_dataset()) if "blind" in tree.children else pd.DataFrame()
        results = Results(table, _findings(contents), contents["simulated"], blind)
        cautions = {
            config: _findings({"findings": notes}) for config, notes in contents.get("cautions", {}).items()
        }
        splits, by = tuple(contents["splits"]), contents["by"]
        return kind(results, fits, Fitter(settings), splits, by, contents["own_model"], builds, cautions)


def _sample(answers: pd.DataFrame, fitted: pd.DataFrame, stored: dict) -> Sample:
    places = fitted[_PLACE].to_numpy()
    rows = answers.iloc[places].reset_index(drop=True)
    rows = rows.assign(**{name: fitted[name].to_numpy() for name in ("distance", "length")})
    ranges = {name: tuple(pair) for name, pair in stored["form"]["ranges"].items()}
    return Sample(rows, Form(**{**stored["form"], "ranges": ranges}), _findings(stored), places)


def _findings(stored: dict) -> tuple[Finding, ...]:
    return tuple(Finding(**finding) for finding in stored["findings"])


def _text(value: object) -> xr.DataArray:
    return xr.DataArray(json.dumps(value, default=lambda number: number.item()))


def _from_frame(frame: pd.DataFrame) -> xr.Dataset:
    """Columns by position, since a user's column name need not be a netCDF name; text as codes and levels."""
    arrays = {}
    levels: dict[object, list[str] | None] = {}
    for place, (name, column) in enumerate(frame.items()):
        if pd.api.types.is_numeric_dtype(column):
            values, levels[name] = column.to_numpy(), None
        else:
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            values, levels[name] = codes.astype(np.int32), distinct.tolist()
        arrays[f"column_{place}"] = xr.Variable("record", values, encoding={"zlib": True, "complevel": 1})
    return xr.Dataset({**arrays, "columns": _text(levels)})


def _to_frame(dataset: xr.Dataset) -> pd.DataFrame:
    columns = {}
    for place, (name, levels) in enumerate(json.loads(dataset["columns"].item()).items()):
        values = dataset[f"column_{place}"].values
        columns[name] = values if levels is None else pd.array(levels, dtype="str").take(values)
    return pd.DataFrame(columns)
