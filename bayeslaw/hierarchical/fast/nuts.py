"""nutpie's NUTS on the fused log density."""

from contextlib import suppress
from typing import Any

import numpy as np
import nutpie
import pyarrow as pa
from nutpie.compile_pymc import CompiledPyMCModel

from bayeslaw.core import parallel
from bayeslaw.core.law import Array
from bayeslaw.core.settings import DRAWS, Settings
from bayeslaw.hierarchical.fast import kernel
from bayeslaw.hierarchical.fast.layout import Layout

TUNE = 100  # chains start in the typical set of a nearly unit posterior, so warm-up is short
_MAX_DEPTH = 6
_STATS = {"diverging": "diverging", "energy": "energy", "n_steps": "n_steps", "step_size": "step_size"}
_STATS |= {"mean_tree_accept": "acceptance_rate", "maxdepth_reached": "reached_max_treedepth"}


def sample(
    layout: Layout, sites: Array, rough: Array, settings: Settings, effort: int = 1, careful: bool = False
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The free variables and the sampler's statistics, with chains end to end along the first axis.

    With more `effort`, chains run that many times as long and are thinned. `careful` takes smaller steps.
    """
    tune, chains, done = TUNE * effort, settings.chains, [0.0]

    def watch(progress: list[Any]) -> None:
        done[0] = sum(chain.finished_draws / chain.total_draws for chain in progress) / chains

    running = nutpie.sample(
        _for_nutpie(layout, sites, rough),
        draws=(settings.draws or DRAWS) * effort,
        tune=tune,
        chains=chains,
        cores=min(chains, parallel.cores()),
        seed=settings.seed,
        maxdepth=_MAX_DEPTH + effort // 2,
        target_accept=0.95 if careful else 0.7,
        exact_normal_trajectory=True,  # integrates the unit normal part exactly, which allows longer steps
        progress_bar=False,
        progress_callback=watch,
        return_raw_trace=True,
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
    stored, statistics = trace.get_arrow_trace()
    kept = slice(tune, None, effort)
    parts = []
    while stored:
        flat = pa.array(stored.pop(0).column("stored")).flatten().to_numpy()
        parts.append(layout.variables(flat.reshape(-1, layout.size)[kept]))
    stats = {
        ours: np.concatenate([pa.array(c.column(theirs)).to_numpy(False)[kept] for c in statistics])
        for theirs, ours in _STATS.items()
    }
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}, stats


def _for_nutpie(layout: Layout, sites: Array, rough: Array) -> CompiledPyMCModel:
    """Hand nutpie our own callbacks. Those that it makes from a PyMC model are compiled anew for every
    number of groups and in every process; these are compiled once and kept on disk."""

    def start(seed: int) -> Array:
        position = np.random.default_rng(seed).normal(size=layout.size)
        position[: len(rough)] = rough * np.exp(0.2 * position[: len(rough)])
        return position

    tree = layout.tree(sites, rough)
    return CompiledPyMCModel(
        dims={},
        compiled_logp_func=kernel.log_density,
        compiled_expand_func=kernel.unwhiten,
        initial_point_func=start,
        shared_data=tree._asdict(),  # keeps the arrays alive
        shared_var_keys={},
        user_data=kernel.directory(tree),
        n_expanded=layout.size,
        shape_info=(["stored"], None, [(layout.size,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=layout.size,
        _shapes={"stored": (layout.size,)},
        _coords={},
    )
