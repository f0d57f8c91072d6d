"""Finished estimates in netCDF, each under a digest of all that decided it."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from bayeslaw.core.bundle import bundled, unbundled
from bayeslaw.core.draws import METHODS, Draws
from bayeslaw.core.netcdf import opened, write
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError
from bayeslaw.fits.job import Estimates
from bayeslaw.hierarchical.packing import packed, unpacked
from bayeslaw.hierarchical.posterior import Posterior
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.version import build


def groups(key: str, estimates: Estimates, built: str) -> dict[str, xr.Dataset]:
    """One fit as netCDF groups, by path."""
    posterior = estimates.posterior
    trace = {"idata_bundle": _bundle(posterior)} if posterior else {}
    attrs = {"build": built, "own_model": int(bool(posterior and posterior.own_model))}
    found = {f"fits/{key}": xr.Dataset(trace, attrs=attrs)}
    for method, draws in estimates.laws.items():
        arrays = {
            name: (("resample", "coefficient")[-values.ndim :], values)
            for name, values in vars(draws).items()
            if isinstance(values, np.ndarray)
        }
        found[f"fits/{key}/{method}"] = xr.Dataset(arrays, attrs={"note": draws.note, "chains": draws.chains})
    return found


def _bundle(posterior: Posterior) -> xr.DataArray:
    tree = packed(posterior.trace)
    scores, variance = posterior.sums or (posterior.predictions.scores, posterior.predictions.variance)
    tree["sums"] = xr.Dataset({"scores": (["sample", "column"], scores), "variance": ("row", variance)})
    return bundled(tree)


def laws_of(node: xr.DataTree) -> dict[str, Draws]:
    laws = {}
    for method in (method for method in METHODS if method in node.children):
        arrays = {str(name): np.asarray(values) for name, values in node[method].data_vars.items()}
        attrs = node[method].attrs
        laws[method] = Draws(**arrays, note=attrs["note"], chains=int(attrs.get("chains", 1)))
    return laws


def estimates(node: xr.DataTree, sample: Sample, settings: Settings) -> Estimates:
    """The inverse of `groups`, from the fit's own group."""
    laws = laws_of(node)
    if "idata_bundle" in node.data_vars:
        tree = unbundled(node.to_dataset()["idata_bundle"])
        trace, sums = (
            unpacked(tree.drop_nodes("sums")),
            (np.asarray(tree["sums/scores"]), np.asarray(tree["sums/variance"])),
        )
    elif "idata" in node.children:  # format 1
        trace = xr.DataTree.from_dict({k: v.to_dataset().load() for k, v in node["idata"].children.items()})
        sums = None
    else:
        return Estimates(laws, None)
    return Estimates(laws, Posterior(Structure(sample, settings.spec), trace, sums))


class Cache:
    """A folder that keeps each fit as it completes. Saved studies can supply fits too."""

    def __init__(self, folder: str | Path, studies: Sequence[Path] = ()) -> None:
        self.folder, self.studies = Path(folder), studies

    def get(self, key: str, sample: Sample, settings: Settings) -> Estimates | None:
        for path in (self.folder / f"{key}.nc", *self.studies):
            try:
                with opened(path, f"fits/{key}") as node:
                    if node.attrs["build"] == build() and not node.attrs.get("own_model"):
                        return estimates(node, sample, settings)
            except InputError:
                continue  # absent or damaged: it is fitted again
        return None

    def put(self, key: str, found: Estimates) -> None:
        write(self.folder / f"{key}.nc", groups(key, found, build()))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
