"""The fused log density against NumPy and against the PyMC model."""

import ctypes

import numpy as np
import pytest
from scipy.special import expit

import bayeslaw as bl
from bayeslaw.core.pooled import by_group
from bayeslaw.design.sample import prepare
from bayeslaw.hierarchical.fast import kernel
from bayeslaw.hierarchical.fast.layout import Layout
from bayeslaw.hierarchical.fast.sites import fit_sites
from bayeslaw.hierarchical.model import build
from bayeslaw.hierarchical.structure import Structure

SINGLE = 2e-6  # a few units in the last place of the kernel's single precision

SHAPES = {
    "full": (lambda t: t, "default"),
    "D = T": (lambda t: t.drop(columns="distance"), "default"),
    "one distance a question": (lambda t: t.assign(question=t["question"] + t["tier"]), "default"),
    "one question a video": (lambda t: t.assign(video=t["question"]), "default"),
    "length varies in a question": (lambda t: t.assign(length=t["length"] + t["distance"]), "default"),
    "uneven budgets": (lambda t: t.sample(frac=0.6, random_state=0), "default"),
    "one budget": (lambda t: t[t["budget"] == 0.1], "default"),
    "no effects": (lambda t: t, bl.Spec(video=(), question=())),
    "questions only": (lambda t: t, bl.Spec(video=(), scale_sd=1, coefficient_sd=2)),
    **{name: (lambda t: t, name) for name in bl.Spec.shipped()},
}


@pytest.fixture(params=SHAPES)
def layout(request, answers):
    change, spec = SHAPES[request.param]
    spec, rng, table = bl.Spec.load(spec), np.random.default_rng(0), answers(videos=6)
    table["trials"] = rng.integers(1, 5, len(table))
    table["correct"] = rng.binomial(table["trials"], 0.2 + 0.6 * table["correct"])
    return Layout(Structure(prepare(bl.read(change(table)).table, spec.terms), spec))


class Callbacks:
    """Calls the kernel as nutpie does."""

    def __init__(self, layout):
        self.tree = layout.tree(*fit_sites(layout))
        self.directory = kernel.directory(self.tree)

    def _pointers(self, *arrays):
        return [a.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for a in arrays] + [
            self.directory.ctypes.data
        ]

    def density(self, position):
        value, gradient = np.empty(1), np.full_like(position, np.nan)
        assert kernel.log_density.ctypes(len(position), *self._pointers(position, gradient, value)) == 0
        return value[0], gradient

    def stored(self, position):
        out = np.empty_like(position)
        kernel.unwhiten.ctypes(len(position), len(position), *self._pointers(position, out))
        return out


@pytest.mark.parametrize("size", [0.1, 3, 50, 1e4])
def test_likelihood_equals_numpy(layout, size):
    sample = layout.structure.sample
    shape = (1, len(layout.leaves), layout.leaves[0].size)
    coefficients = (size * np.random.default_rng(1).normal(size=shape)).astype(np.float32)
    lane = layout.lane[sample.question]
    z = np.column_stack([layout.structure.product(line.factors) for line in layout.leaves])
    parts = z * coefficients[0].T[lane]
    logits = parts.sum(axis=1)
    value = np.bincount(lane, sample.correct * logits - sample.trials * np.logaddexp(0, logits))
    gradient = by_group(z * (sample.correct - sample.trials * expit(logits))[:, None], lane)
    values, gradients = layout.likelihoods(coefficients)
    # Rounding is relative to the terms that are summed, not to their sum.
    magnitude = np.bincount(lane, sample.trials * (1 + np.abs(parts).sum(axis=1)))
    assert (np.abs(values[0] - value) <= SINGLE * magnitude).all()
    assert (
        np.abs(gradients[0].T - gradient) <= SINGLE * np.bincount(lane, sample.trials)[:, None] * 10
    ).all()


def test_log_density_equals_the_pymc_models(layout):
    callbacks, rng = Callbacks(layout), np.random.default_rng(2)
    plain = build(layout.structure).compile_logp(jacobian=False, mode="FAST_COMPILE")
    scales, differences = len(layout.scaled), []
    for _ in range(3):
        position = rng.normal(size=layout.size)
        stored = callbacks.stored(position)
        # Given the scales the map is linear, so unit steps give its Jacobian exactly.
        steps = [callbacks.stored(position + step) - stored for step in np.eye(layout.size)[scales:]]
        jacobian = np.linalg.slogdet(np.array(steps)[:, scales:])[1]
        point = {name: values[0].astype(float) for name, values in layout.variables(stored[None]).items()}
        point = {
            f"{k}_log__" if k.startswith("sd_") else k: np.log(v) if k.startswith("sd_") else v
            for k, v in point.items()
        }
        differences.append(callbacks.density(position)[0] - plain(point) - jacobian)
    assert np.ptp(differences) < 2e-3  # equal up to a constant, in log densities of about -1,000


def test_gradient_equals_finite_differences(layout):
    callbacks, rng = Callbacks(layout), np.random.default_rng(3)
    position = rng.normal(size=layout.size)
    position[: len(layout.scaled)] = rng.choice([-1, 1], len(layout.scaled)) * rng.uniform(
        0.4, 1.5, len(layout.scaled)
    )

    def slope(step):
        at = [callbacks.density(position + k * step)[0] for k in (-2, -1, 1, 2)]
        return np.dot(at, [1, -8, 8, -1]) / 12

    numeric = [slope(step) / 0.03 for step in 0.03 * np.eye(layout.size)]
    np.testing.assert_allclose(callbacks.density(position)[1], numeric, atol=5e-3, rtol=1e-3)


def test_scores_equal_those_of_the_plain_logits(layout):
    sample = layout.structure.sample
    variables = layout.variables(0.5 * np.random.default_rng(4).normal(size=(3, layout.size)))
    residuals = sample.correct - sample.trials * expit(layout.structure.logits(variables))
    expected = [by_group(sample.x * residual[:, None], sample.video) for residual in residuals]
    np.testing.assert_allclose(np.concatenate(list(layout.scores(variables))), expected, atol=2e-4, rtol=1e-5)
