"""Population values: the paper's law that best fits each draw's own probabilities.

θ describes one typical question; the paper describes accuracy averaged over questions. One Newton step
from the pooled fit θ̂ gets from a draw's probabilities to that average law:

    r_v = Σ_{i∈v} n·(p_i − p̂_i)·x        m = H⁻¹ Σ r_v
    law = θ̂ + m + κ·Σ_v (g_v − 1)·(H − H_v)⁻¹·(r_v − H_v·m)

The model supplies the uncertainty within these videos, and the weights g that about which were sampled.
κ is 1 for many videos, and gives Student's tails for few.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bayeslaw.core.draws import Draws
from bayeslaw.core.law import TERMS, Array, alpha
from bayeslaw.core.pooled import Pooled, by_group
from bayeslaw.core.resampling import dirichlet, noise, widening
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError, NotEstimableError


def population(sample: Sample, scores: Iterable[Array], count: int, seed: int) -> tuple[Draws, Array]:
    """The law's draws, and θ̂ + m, which leaves out the weights and so shows how the chains mix.

    `scores` gives Σ (correct − trials·p)·x by video for `count` draws, in pieces of (draws, videos, K).
    """
    pooled = sample.pooled
    if pooled is None or sample.unclustered:
        raise NotEstimableError(f"{sample.config}: {sample.unclustered}")
    excess = widening(pooled.effective_videos) * (dirichlet(sample.videos, count, seed) - 1)
    inverse = np.linalg.inv(pooled.information.sum(axis=0))
    width = len(inverse)
    without = pooled.without.swapaxes(1, 2).reshape(-1, width)
    own = (pooled.without @ pooled.information).reshape(-1, width * width)
    shifts, weighted, start = [], [], 0
    for piece in scores:
        g, residuals = excess[start : start + len(piece)], pooled.scores - piece
        m = residuals.sum(axis=1) @ inverse
        through_m = np.einsum("skl,sl->sk", (g @ own).reshape(-1, width, width), m)
        weighted.append((residuals * g[..., None]).reshape(len(g), -1) @ without - through_m)
        shifts.append(m)
        start += len(piece)
    unweighted = pooled.coefficients + np.concatenate(shifts)
    values = unweighted + np.concatenate(weighted)
    partner = pooled.coefficients + excess @ pooled.influence + _slack(sample, pooled, inverse, count, seed)
    return Draws(values @ sample.to_law, partner=partner @ sample.to_law), unweighted @ sample.to_law


def _slack(sample: Sample, pooled: Pooled, inverse: Array, count: int, seed: int) -> Array:
    """Noise that keeps two nearly equal runs from pairing more tightly than their gap is known.

    Weights are positive, so two runs that differ in one answer would differ in every draw. This adds the
    variance of one more changed answer, and that of a median of `count` draws.
    """
    one_answer = inverse @ (sample.x.T @ sample.x / len(sample.x)) @ inverse
    monte_carlo = 2 * pooled.influence.T @ pooled.influence / count
    return noise(sample.correct, (count, len(inverse)), seed) @ np.linalg.cholesky(one_answer + monte_carlo).T


def from_probabilities(sample: Sample, probabilities: Array, seed: int) -> Draws:
    """The law's draws under any model of the sample's rows, from its probabilities (draws, rows)."""
    if probabilities.ndim != 2 or probabilities.shape[1] != len(sample.rows):
        raise InputError(f"probabilities have shape {probabilities.shape}, not (draws, {len(sample.rows)})")
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise InputError("probabilities must lie between 0 and 1; these may be logits")
    residuals = (sample.correct - sample.trials * p for p in probabilities)
    scores = (by_group(sample.x * residual[:, None], sample.video)[None] for residual in residuals)
    return population(sample, scores, len(probabilities), seed)[0]


def from_posterior(posterior: Any, seed: int) -> tuple[Draws, Any]:
    """The law's draws, and the trace with them in it."""
    from bayeslaw.hierarchical import predictive

    structure, trace = posterior.structure, posterior.trace
    sample, dataset = structure.sample, trace["posterior"].to_dataset()
    pieces = predictive.chances(
        structure, predictive.stacked(structure, dataset), False, np.random.default_rng(0)
    )
    draws = from_probabilities(sample, np.hstack(list(pieces)).T.astype(float), seed)
    shaped = draws.values.reshape(dataset.sizes["chain"], -1, len(TERMS))
    dataset = dataset.assign({t: (["chain", "draw"], shaped[..., TERMS.index(t)]) for t in sample.form.terms})
    if "a" in sample.form.terms and np.isnan(sample.default_distances[0]):
        dataset["alpha"] = dataset["a"]
    elif "a" in sample.form.terms:
        dataset["alpha"] = (["chain", "draw", "distance"], alpha(shaped, sample.default_distances))
        dataset["distance"] = sample.default_distances
    trace["posterior"] = dataset
    return replace(draws, note=posterior.convergence.failure), trace
