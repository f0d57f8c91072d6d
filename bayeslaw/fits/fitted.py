"""What a study holds. The stages that answer questions take this, and `Study` adds the methods."""

from collections.abc import Mapping
from dataclasses import dataclass

from bayeslaw.core.settings import Settings
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter
from bayeslaw.reading.results import Results


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """Results, and a fit for each of their configurations."""

    results: Results
    fits: Mapping[str, Fit]
    fitter: Fitter
    by: str | None = None

    @property
    def settings(self) -> Settings:
        return self.fitter.settings
