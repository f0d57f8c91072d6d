"""A study as one netCDF file."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from bayeslaw.core import netcdf
from bayeslaw.core.notes import Note
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.runner import Fitter
from bayeslaw.reading.results import Results
from bayeslaw.storage import earlier, record
from bayeslaw.version import __version__

FORMAT_VERSION = 3
MAX_BYTES = 2**36  # of arrays, as the file declares them
_DEFLATED = {"zlib": True, "complevel": 1}


def save(study: Fitted, path: str | Path) -> Path:
    results, settings = study.results, study.settings
    contents = {
        "configs": study.configs,
        "by": study.by,
        "splits": study.splits,
        "own_model": study.own_model,
        "simulated": results.simulated,
        "findings": list(map(asdict, results.findings)),
    }
    attrs = {"format": "bayeslaw study", "format_version": FORMAT_VERSION, "bayeslaw_version": __version__}
    attrs |= {"settings": settings.to_json(), "seed": settings.seed}
    records = enumerate(map(record.encoded, study.fits.values()))
    groups = {
        "/": xr.Dataset({"contents": _text(contents)}, attrs=attrs),
        "table": _from_frame(results.table),
        "fits": xr.Dataset({f"fit_{k}": (f"byte_{k}", values, {}, _DEFLATED) for k, values in records}),
    }
    if len(results.blind):
        groups["blind"] = _from_frame(results.blind)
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
        contents, settings = json.loads(tree["contents"].item()), earlier.settings(tree.attrs["settings"])
        table = _to_frame(tree["table"].to_dataset())
        answers = {name: rows.reset_index(drop=True) for name, rows in table.groupby("config")}
        if version < 3:
            fitted = _to_frame(tree["fitted_rows"].to_dataset())
            fits = list(earlier.fits(tree, contents["configs"], table, fitted, settings))
        else:
            stored, configs = tree["fits"].variables, enumerate(map(earlier.name, contents["configs"]))
            fits = [record.decoded(stored[f"fit_{k}"], answers[config], settings) for k, config in configs]
        blind = _to_frame(tree["blind"].to_dataset()) if "blind" in tree.children else pd.DataFrame()
        findings = tuple(Note(**note) for note in contents["findings"])
        results, by = Results(table, findings, contents["simulated"], blind), contents["by"]
        splits = tuple(contents.get("splits", [by] if by else []))
        named = {fit.config: fit for fit in fits}
        return kind(results, named, Fitter(settings), splits, by, contents.get("own_model", False))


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
        arrays[f"column_{place}"] = xr.Variable("record", values, encoding=_DEFLATED)
    return xr.Dataset({**arrays, "columns": _text(levels)})


def _to_frame(dataset: xr.Dataset) -> pd.DataFrame:
    columns = {}
    for place, (name, levels) in enumerate(json.loads(dataset["columns"].item()).items()):
        values = dataset[f"column_{place}"].values
        levels = list(map(earlier.name, levels)) if name == "config" else levels
        columns[name] = values if levels is None else pd.array(levels, dtype="str").take(values)
    return pd.DataFrame(columns)
