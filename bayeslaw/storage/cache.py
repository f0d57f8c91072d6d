"""A folder that keeps each fit as it completes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
import xarray as xr

from bayeslaw.core import netcdf
from bayeslaw.core.settings import Settings
from bayeslaw.errors import InputError
from bayeslaw.fits import runner
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.storage import record, study_file
from bayeslaw.version import build


@dataclass(frozen=True)
class Cache:
    """`study` is a file whose fits serve too, if this build made them."""

    folder: Path
    study: Path | None = None

    @cached_property
    def _saved(self) -> dict[str, Fit]:
        try:
            study = study_file.load(self.study, Fitted) if self.study else None
        except InputError:
            return {}
        fits = study.fits.values() if study and not study.own_model else ()
        return {runner.digest(fit.answers, fit.settings): fit for fit in fits if fit.build == build()}

    def get(self, digest: str, answers: pd.DataFrame, settings: Settings) -> Fit | None:
        try:
            with netcdf.opened(self.folder / f"{digest}.nc") as tree:
                fit = record.decoded(tree.variables["fit"], answers, settings)
                return fit if fit.build == build() else None
        except InputError:
            return self._saved.get(digest)  # the file is absent or damaged

    def put(self, digest: str, fit: Fit) -> None:
        netcdf.write(self.folder / f"{digest}.nc", {"/": xr.Dataset({"fit": ("byte", record.encoded(fit))})})
