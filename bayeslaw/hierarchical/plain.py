"""The plain back end: any PyMC model, sampled by nutpie."""

import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import xarray as xr

from bayeslaw.core import parallel
from bayeslaw.core.settings import DRAWS, Settings
from bayeslaw.core.streams import stream
from bayeslaw.errors import InputError
from bayeslaw.hierarchical.model import Parts
from bayeslaw.hierarchical.structure import Structure

TUNE = 400  # PyMC's own default for nutpie
_ACCEPTANCE, _CAREFUL_ACCEPTANCE = 0.8, 0.95
_STATISTICS = {name: name for name in ("diverging", "energy", "n_steps", "step_size")}
_STATISTICS |= {"mean_tree_accept": "acceptance_rate"}
_COMPILING = threading.Lock()  # fits run in threads, and PyTensor's settings are global


def compiled(structure: Structure, builder: Callable[[Parts], pm.Model]) -> tuple[Any, list[str]]:
    """The builder's model, ready for nutpie, and the names of its variables."""
    with _COMPILING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(BLAS|object mode|Cannot cache)")  # remarks on speed alone
        model = builder(Parts(structure))
        _check(model, len(structure.sample.rows))
        names = [variable.name for variable in model.free_RVs + model.deterministics]
        return nutpie.compile_pymc_model(model), names


def _check(model: Any, rows: int) -> None:
    if not isinstance(model, pm.Model):
        raise InputError(f"the model's builder returned {type(model).__name__}; it must return its pm.Model")
    if "p" not in [variable.name for variable in model.free_RVs + model.deterministics]:
        raise InputError("the model has no variable p, each row's chance; parts.observe(logits) adds it")
    if not model.observed_RVs and not model.potentials:
        raise InputError("the model does not observe the answers; parts.observe(logits) does that")
    p = pm.draw(model["p"], random_seed=0, mode="FAST_COMPILE") if model["p"].ndim == 1 else np.empty(0)
    if p.shape != (rows,):
        raise InputError(f"the model's p must have one value for each of the {rows:,} rows")


def sample(
    model: Any, names: list[str], settings: Settings, effort: int, careful: bool
) -> tuple[xr.Dataset, xr.Dataset]:
    """The model's variables and the sampler's statistics."""
    chains, done = settings.chains, [0.0]

    def watch(progress: list[Any]) -> None:
        done[0] = sum(chain.finished_draws / chain.total_draws for chain in progress) / chains

    running = nutpie.sample(
        model,
        draws=(settings.draws or DRAWS) * effort,
        tune=TUNE,
        chains=chains,
        cores=min(chains, parallel.cores()),
        seed=int(stream(settings.seed, "plain chains", effort).integers(2**62)),
        target_accept=_CAREFUL_ACCEPTANCE if careful else _ACCEPTANCE,
        save_warmup=False,
        progress_bar=False,
        progress_callback=watch,
        blocking=False,  # the blocking call would swallow Ctrl-C and return a partial trace
    )
    trace = None
    try:
        while trace is None:
            parallel.tick(0.9 * done[0])
            with suppress(TimeoutError):
                trace = running.wait(timeout=0.1)
    except BaseException:
        running.cancel()
        raise
    found = trace["posterior"].to_dataset()[names], trace["sample_stats"].to_dataset()[list(_STATISTICS)]
    kept = [part.isel(draw=slice(None, None, effort)).drop_attrs().copy(deep=True) for part in found]
    posterior, statistics = (part.assign_coords(draw=np.arange(part.sizes["draw"])) for part in kept)
    if not ((posterior["p"] >= 0) & (posterior["p"] <= 1)).all():
        raise InputError("the model's p must lie between 0 and 1; it may hold logits")
    # netCDF cannot hold pandas' own text type.
    labels = {
        name: np.array(c.values.tolist()) for name, c in posterior.coords.items() if c.dtype.kind == "O"
    }
    attrs = {"inference_library": "nutpie", "tuning_steps": TUNE, "thinning": effort}
    return posterior.assign_coords(labels).assign_attrs(attrs), statistics.rename(_STATISTICS)
