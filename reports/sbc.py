"""Simulation-based calibration of the sampler (Talts et al., 2018).

With parameters from the prior and answers from the model, each true value's rank among the posterior
draws is uniform if, and in practice only if, the sampler is right.
"""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd

from bayeslaw.core import parallel
from bayeslaw.core.law import expit
from bayeslaw.core.outcome import log_likelihood
from bayeslaw.core.settings import Settings
from bayeslaw.core.spec import Spec
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import prepare
from bayeslaw.hierarchical import forward, sampling
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.simulation.simulator import simulate

_DRAWS, _BINS = 49, 10  # 50 possible ranks fill the bins evenly
_EFFORT = 4  # ranks are uniform only among independent draws


def histograms(
    design: pd.DataFrame, runs: int, seed: int = 0, executor: Executor | None = None
) -> pd.DataFrame:
    """For θ, each scale and the log-likelihood, a row with the counts of its ranks in ten bins."""
    spec = Spec()
    structure = Structure(prepare(simulate(design=design).results.table, spec.terms), spec)
    jobs = [(structure, seed, run) for run in range(runs)]
    ranks = pd.DataFrame([ranks for _, ranks in parallel.run(_ranks, jobs, executor=executor)])
    counts = [np.bincount(ranks[name] * _BINS // (_DRAWS + 1), minlength=_BINS) for name in ranks]
    return pd.DataFrame(counts, ranks.columns.rename("parameter")).add_prefix("bin ")


def _ranks(template: Structure, seed: int, run: int) -> dict[str, int]:
    rng = stream(seed, "sampler calibration", run)
    truth = forward.prior(template, 1, rng) | forward.new_effects(template, 1, rng)
    correct = rng.binomial(template.sample.trials, expit(template.logits(truth))[0])
    structure = replace(
        template, sample=replace(template.sample, rows=template.sample.rows.assign(correct=correct))
    )
    settings = Settings(template.spec, int(rng.integers(2**31)), _DRAWS, 1)
    draws = sampling.stacked(sampling.sample(structure, settings, effort=_EFFORT)[0], structure.dims)
    ranks = {
        f"{name}[{label}]": int((draws[name][:, k] < truth[name][0, k]).sum())
        for name, dims in structure.dims.items()
        if len(dims) == 1
        for k, label in enumerate(structure.coords[dims[0]])
    }
    logits = structure.logits(draws), structure.logits(truth)
    fitted, true = (log_likelihood(each, correct, structure.sample.trials).sum(axis=1) for each in logits)
    return ranks | {"log-likelihood": int((fitted < true).sum())}
