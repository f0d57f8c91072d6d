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
from bayeslaw.fits import cache
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter, key
from bayeslaw.reading.results import Finding, Results
from bayeslaw.study import Study
from bayeslaw.version import __version__

FORMAT_VERSION = 1
MAX_BYTES = 2**36  # of arrays, as the file declares them


def save(study: Study, path: str | Path) -> Path:
    fitter, results = study.fitter, study.results
    # Each fit's rows and form are stored, not derived again, so that later rules cannot change an old study.
    configs = [
        {
            "key": key(fit.sample, fitter.settings),
            "form": asdict(fit.form),
            "findings": list(map(asdict, fit.sample.findings)),
        }
        for fit in study.fits.values()
    ]
    contents = {
        "by": study.by,
        "simulated": results.simulated,
        "findings": list(map(asdict, results.findings)),
    }
    attrs = {"format": "bayeslaw study", "format_version": FORMAT_VERSION, "bayeslaw_version": __version__}
    attrs |= {"settings": fitter.settings.to_json(), "seed": fitter.settings.seed}
    groups = {
        "/": xr.Dataset({"contents": _text(contents | {"configs": configs})}, attrs=attrs),
        "table": _from_frame(results.table),
        "fitted_rows": _from_frame(pd.concat([fit.sample.rows for fit in study.fits.values()])),
    }
    for name, estimates in fitter.done.items():
        groups |= cache.groups(name, estimates, fitter.builds.get(name, cache.build()))
    netcdf.write(path, groups)
    return Path(path)


def file_of(path: str | Path) -> Path:
    return Path(path) / "study.nc" if Path(path).is_dir() else Path(path)


def load(path: str | Path) -> Study:
    """Open a study that `Study.save` or the command line wrote, or the folder that holds `study.nc`."""
    path = file_of(path)
    with netcdf.opened(path) as tree:
        if (version := tree.attrs["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{path}: has format version {version}, which needs a newer bayeslaw")
        if tree.nbytes > MAX_BYTES:
            raise InputError(f"{path}: holds more than {MAX_BYTES >> 30} GiB, the limit for a study")
        contents = json.loads(tree["contents"].item())
        fitter = Fitter(Settings.from_json(tree.attrs["settings"]))
        for name, node in tree["fits"].children.items():
            fitter.done[name], fitter.builds[name] = cache.estimates(node), node.attrs["build"]
        table = _to_frame(tree["table"].to_dataset())
        answers = dict(list(table.groupby("config", sort=False)))
        fitted = _to_frame(tree["fitted_rows"].to_dataset()).groupby("config", sort=False)
        fits = {}
        for (config, rows), stored in zip(fitted, contents["configs"], strict=True):
            ranges = {name: tuple(pair) for name, pair in stored["form"]["ranges"].items()}
            form = Form(**{**stored["form"], "ranges": ranges})
            sample = Sample(rows.reset_index(drop=True), form, _findings(stored))
            # The key is made again in case a later version of pandas hashes rows differently.
            now = key(sample, fitter.settings)
            laws, trace = fitter.done[now] = fitter.done[stored["key"]]
            fitter.builds[now] = fitter.builds[stored["key"]]
            fits[str(config)] = Fit(
                sample, fitter.settings, laws, answers[config].reset_index(drop=True), trace
            )
        return Study(Results(table, _findings(contents), contents["simulated"]), fits, fitter, contents["by"])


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
