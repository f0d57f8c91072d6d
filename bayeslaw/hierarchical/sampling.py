"""The kernel's draws as labelled datasets, and back to plain arrays."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.hierarchical.structure import Structure

Builder = Callable[[Any], Any]  # from `Parts` to a `pm.Model`


def sample(
    structure: Structure, settings: Settings, *, effort: int = 1, careful: bool = False, effects: bool = True
) -> tuple[xr.Dataset, xr.Dataset]:
    """The kernel's draws and statistics.

    With more effort, chains run that many times as long and are thinned. Careful chains take smaller
    steps. Without `effects`, only θ and the scales are kept.
    """
    from bayeslaw.hierarchical.fast import chains

    variables, statistics = chains.sample(structure, settings, effort, careful, effects)
    attrs = {"inference_library": "bayeslaw", "tuning_steps": sum(chains.WINDOWS) * effort}
    attrs["thinning"] = chains.THINNING * effort
    posterior = labelled(structure, variables, settings.chains).assign_attrs(attrs)
    return posterior, labelled(structure, statistics, settings.chains)


def labelled(structure: Structure, variables: Mapping[str, Array], chains: int) -> xr.Dataset:
    """Draws with chains end to end as a dataset, with the structure's labels."""
    dataset = xr.Dataset()
    for name, values in variables.items():
        dims = ["chain", "draw", *structure.dims.get(name, [])]
        dataset[name] = dims, values.reshape(chains, -1, *values.shape[1:])
    labels = {dim: structure.coords.get(str(dim), np.arange(size)) for dim, size in dataset.sizes.items()}
    return dataset.assign_coords(labels)


def stacked(dataset: xr.Dataset, names: Any) -> dict[str, Array]:
    """Those of the named variables that the dataset has, with chains end to end."""
    return {
        name: dataset[name].values.reshape(-1, *dataset[name].shape[2:]) for name in names if name in dataset
    }
