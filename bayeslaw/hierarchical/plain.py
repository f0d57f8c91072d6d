"""The plain back end: any PyMC model, sampled by nutpie."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
_NEW_SETS = 32  # of effects for each draw; the noise that they leave widens an interval by about 1%
_LOCK = threading.Lock()  # fits run in threads, and PyTensor's settings are global


@contextmanager
def _compiling() -> Iterator[None]:
    with _LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(BLAS|object mode|Cannot cache)")  # remarks on speed alone
        yield


class OwnModel:
    """A builder's model of one sample.

    Attributes:
        parameters: Its free variables but for the effects, which belong to one video, question or row.
    """

    def __init__(
        self, structure: Structure, settings: Settings, builder: Callable[[Parts], pm.Model]
    ) -> None:
        self.settings, parts = settings, Parts(structure)
        with _compiling():
            self.model = builder(parts)
            _check(self.model, len(structure.sample.rows))
            self.compiled = nutpie.compile_pymc_model(self.model)
        groups = {
            "video": parts.video.max() + 1,
            "question": parts.question.max() + 1,
            "row": len(parts.rows),
        }

        def is_effect(variable: Any) -> bool:
            if dims := self.model.named_vars_to_dims.get(variable.name):
                return bool(set(dims) & set(groups))
            return bool(set(variable.shape.eval(mode="FAST_COMPILE")) & set(groups.values()))

        self.parameters = [variable.name for variable in self.model.free_RVs if not is_effect(variable)]

    def sample(self, *, effort: int, careful: bool) -> tuple[xr.Dataset, xr.Dataset]:
        """The model's variables and the sampler's statistics."""
        trace = self._run(effort, careful)
        names = [variable.name for variable in self.model.free_RVs + self.model.deterministics]
        groups = trace["posterior"].to_dataset()[names], trace["sample_stats"].to_dataset()[list(_STATISTICS)]
        kept = [group.isel(draw=slice(None, None, effort)).drop_attrs().copy(deep=True) for group in groups]
        posterior, statistics = (group.assign_coords(draw=np.arange(group.sizes["draw"])) for group in kept)
        if not ((posterior["p"] >= 0) & (posterior["p"] <= 1)).all():
            raise InputError("the model's p must lie between 0 and 1; it may hold logits")
        # netCDF cannot hold pandas' own text type.
        labels = {
            name: np.array(c.values.tolist()) for name, c in posterior.coords.items() if c.dtype.kind == "O"
        }
        attrs = {"inference_library": "nutpie", "tuning_steps": TUNE, "thinning": effort}
        return posterior.assign_coords(labels).assign_attrs(attrs), statistics.rename(_STATISTICS)

    def _run(self, effort: int, careful: bool) -> xr.DataTree:
        settings, done = self.settings, [0.0]

        def watch(progress: list[Any]) -> None:
            done[0] = sum(chain.finished_draws / chain.total_draws for chain in progress) / settings.chains

        running = nutpie.sample(
            self.compiled,
            draws=(settings.draws or DRAWS) * effort,
            tune=TUNE,
            chains=settings.chains,
            cores=min(settings.chains, parallel.cores()),
            seed=int(stream(settings.seed, "plain chains", effort).integers(2**62)),
            target_accept=_CAREFUL_ACCEPTANCE if careful else _ACCEPTANCE,
            save_warmup=False,
            progress_bar=False,
            progress_callback=watch,
            blocking=False,  # the blocking call would swallow Ctrl-C and return a partial trace
        )
        try:
            while True:
                parallel.tick(0.9 * done[0])
                with suppress(TimeoutError):
                    return running.wait(timeout=0.1)
        except BaseException:
            running.cancel()
            raise

    def new_videos(self, posterior: xr.Dataset) -> xr.Dataset:
        """`p_new`: each row's chance in each draw, averaged over effects that are drawn anew."""
        inputs = [self.model[name] for name in self.parameters]
        values = [posterior[name].values for name in self.parameters]
        seed = int(stream(self.settings.seed, "new effects").integers(2**62))
        averaged = np.empty(posterior["p"].shape, np.float32)
        # An improper prior has no draws. The other methods do without them.
        with suppress(NotImplementedError):
            with _compiling():
                chances = pm.compile(inputs, self.model["p"], random_seed=seed, on_unused_input="ignore")
            for draw in np.ndindex(averaged.shape[:2]):
                given = [np.asarray(variable[draw]) for variable in values]
                averaged[draw] = sum(chances(*given) for _ in range(_NEW_SETS)) / _NEW_SETS
            return xr.Dataset({"p_new": (posterior["p"].dims, averaged)})
        return xr.Dataset()

    def log_prior(self, posterior: xr.Dataset) -> xr.Dataset:
        """Of the parameters, in each draw."""
        if not self.parameters:
            return xr.Dataset()
        tree = xr.DataTree.from_dict({"posterior": posterior})
        with _compiling():
            options = {"model": self.model, "extend_inferencedata": False, "progressbar": False}
            return pm.stats.compute_log_prior(tree, var_names=self.parameters, **options).drop_attrs()


def _check(model: Any, rows: int) -> None:
    if not isinstance(model, pm.Model):
        raise InputError(f"the model's builder returned {type(model).__name__}; it must return its pm.Model")
    if "p" not in [variable.name for variable in model.free_RVs + model.deterministics]:
        raise InputError("the model has no variable p, each row's chance; parts.observe(logits) adds it")
    if not model.observed_RVs and not model.potentials:
        raise InputError("the model does not observe the answers; parts.observe(logits) does that")
    if tuple(model["p"].shape.eval(mode="FAST_COMPILE")) != (rows,):
        raise InputError(f"the model's p must have one value for each of the {rows:,} rows")
