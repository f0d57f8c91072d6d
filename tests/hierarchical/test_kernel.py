"""The kernel against a plain NumPy statement of docs/sampler.md, and against the PyMC model."""

import numpy as np
import pytest
from scipy.special import expit

import bayeslaw as bl
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.hierarchical import predictive
from bayeslaw.hierarchical.fast.chains import Sampler
from bayeslaw.hierarchical.fast.lanes import LANES
from bayeslaw.hierarchical.structure import Structure

SINGLE = 2e-6  # a few units in the last place of the kernel's single precision


def with_tasks(table):
    question = table["question"] + table["tier"]
    return table.assign(question=question, task=question.factorize()[0] % 3)


SHAPES = {
    "full": (lambda t: t, "default"),
    "D = T": (lambda t: t.drop(columns="distance"), "default"),
    "tasks, and one distance a question": (with_tasks, "default"),
    "one question a video": (lambda t: t.assign(video=t["question"]), "default"),
    "many questions a video": (lambda t: t.assign(question=np.arange(len(t)) // 2), "default"),
    "length varies in a question": (lambda t: t.assign(length=t["length"] + t["distance"]), "default"),
    "uneven budgets": (lambda t: t.sample(frac=0.6, random_state=0), "default"),
    "no grid": (lambda t: t.assign(budget=t["budget"] * np.linspace(0.7, 1.2, len(t))), "default"),
    "one budget": (lambda t: t[t["budget"] == 0.1], "default"),
    "no effects": (lambda t: t, bl.Spec(video=(), question=())),
    "videos only": (lambda t: t, bl.Spec(question=())),
    "slopes by video only": (lambda t: t, bl.Spec(question=("intercept",))),
    "questions only": (lambda t: t, bl.Spec(video=(), scale_sd=1, coefficient_sd=2)),
    "more terms": (with_tasks, bl.Spec(fixed=("budget:length", "task:distance", "distance:distance"))),
    **{
        name: (lambda t: t, name) for name in ("straight", "curved", "intercepts", "no-interaction", "priors")
    },
}


@pytest.fixture(scope="module", params=SHAPES)
def sampler(request, answers):
    change, spec = SHAPES[request.param]
    spec, rng, table = bl.Spec.load(spec), np.random.default_rng(0), answers(videos=6)
    table["trials"] = rng.integers(1, 5, len(table))
    table["correct"] = rng.binomial(table["trials"], 0.2 + 0.6 * table["correct"])
    sample = prepare(bl.read(change(table)).table, spec.terms)
    return Sampler(Structure(sample, spec), Settings(spec, chains=1), 1)


def reference(sampler, position):
    """The model's variables at a position, and the log density there, in double precision."""
    layout, structure, (sites, rough, centre, root) = (
        sampler.layout,
        sampler.layout.structure,
        sampler.coordinates,
    )
    tree, scales, video = layout.tree, len(layout.scales), layout.video_of_lane
    h, nu, shift, stretch = sites.astype(float).transpose(2, 1, 0, 3).reshape(4, len(rough), len(video))
    x, weights = (part.swapaxes(0, 1).reshape(-1, len(video)) for part in (tree.x, tree.line_weight))
    first_leaf = layout.size - layout.blocks * len(rough)
    first_line = -(-len(centre) // LANES)

    values = centre + root @ position.ravel()[: len(centre)]
    magnification = np.sqrt(1 + tree.dilution @ values[:scales] ** 2)
    values[scales:] *= magnification
    jacobian = (len(values) - scales) * np.log(magnification)
    s = np.append(values, 0)[tree.leaf_global][:, None]
    k, parent, units = 1 / (1 + h * s**2), np.zeros(h.shape), position.copy()
    for j, own in enumerate(map(slice, tree.first_term, tree.first_term[1:])):
        parent[j] = values[tree.term_global[own]] @ x[own]

    lines = np.split(units[first_line:first_leaf].ravel(), len(weights)) if len(weights) else []
    for scale, j, weight, unit in zip(values, tree.line_leaf, weights, lines, strict=False):
        video_k = 1 / (1 + scale**2 * np.bincount(video, weight**2 * k[j] * h[j], len(unit)))
        pull = np.bincount(video, weight * k[j] * (nu[j] - h[j] * parent[j]), len(unit))
        unit[:] = scale * video_k * pull + np.sqrt(video_k) * unit
        parent[j] += weight * scale * unit[video]
        jacobian += np.log(video_k).sum() / 2

    xi = position[first_leaf:].reshape(layout.blocks, len(s), LANES).swapaxes(0, 1).reshape(h.shape)
    turn = (s**2 - rough[:, None] ** 2) / (s**2 + rough[:, None] ** 2)
    unit = s * k * (nu - h * parent) + np.sqrt(k) * (xi + turn * (shift + stretch * xi))
    units[first_leaf:] = unit.reshape(len(s), layout.blocks, LANES).swapaxes(0, 1).reshape(-1, LANES)
    jacobian += np.log(np.sqrt(k) * (1 + turn * stretch)).sum()

    variables = layout.variables(values[None], units.ravel()[layout.wanted][None])
    prior = (((values - tree.prior[0]) / tree.prior[1]) ** 2).sum() + (
        units.ravel()[len(values) :] ** 2
    ).sum()
    return variables, predictive.log_likelihood(structure, variables).sum() - prior / 2 + jacobian


def evaluated(sampler, position):
    sampler.chains[0].position[:] = position
    return sampler.evaluate(0), sampler.chains[0].gradient.astype(float)


def positions(sampler, count):
    found = np.random.default_rng(2).standard_normal((count, sampler.layout.size, LANES), np.float32)
    found[0, 0, :2] -= 8  # a scale is sampled with a sign
    return found.astype(float)


def test_density_and_gradient_equal_the_reference(sampler):
    sample, rng = sampler.layout.structure.sample, np.random.default_rng(3)
    for position in positions(sampler, 2):
        value, gradient = evaluated(sampler, position)
        expected = reference(sampler, position)[1] - predictive.log_ways(sample.correct, sample.trials).sum()
        assert value == pytest.approx(expected, rel=SINGLE)
        # Each global, and some of the rest.
        places = np.r_[: len(sampler.coordinates.centre), rng.choice(position.size, 20)]
        for place in places:
            step = 1e-5 * (np.arange(position.size) == place).reshape(position.shape)
            slope = (reference(sampler, position + step)[1] - reference(sampler, position - step)[1]) / 2e-5
            assert gradient.ravel()[place] == pytest.approx(slope, rel=1e-3, abs=1e-3)


@pytest.mark.slow
def test_density_equals_the_pymc_models_times_the_measured_jacobian(sampler):
    from bayeslaw.hierarchical.model import build

    layout = sampler.layout
    plain = build(layout.structure).compile_logp(jacobian=False, mode="FAST_COMPILE")
    used = np.r_[: len(sampler.coordinates.centre), layout.wanted]

    def flat(position):
        return np.concatenate([values.ravel() for values in reference(sampler, position)[0].values()])

    differences = []
    for position in positions(sampler, 2):
        position.ravel()[np.setdiff1d(np.arange(position.size), used)] = 0  # lanes that only pad
        steps = 1e-6 * np.eye(position.size)[used].reshape(-1, *position.shape)
        jacobian = np.linalg.slogdet(
            (np.array([flat(position + step) for step in steps]) - flat(position)) / 1e-6
        )[1]
        point = {name: values[0] for name, values in reference(sampler, position)[0].items()}
        point |= {f"{name}_log__": np.log(point.pop(name)) for name in list(point) if name.startswith("sd_")}
        differences.append(evaluated(sampler, position)[0] - plain(point) - jacobian)
    assert np.ptp(differences) < 2e-3  # equal up to a constant, in log densities of about -1,000


def test_what_is_kept_of_a_draw_is_the_references_variables(sampler):
    draws = sampler.draws(1, True)
    sampler.chains[0].position[:] = positions(sampler, 1)[0]
    sampler.advance(0, draws, slice(None), 1)
    expected = reference(sampler, sampler.chains[0].position.astype(float))[0]
    for name, values in sampler.layout.variables(draws.globals[0], draws.units[0]).items():
        np.testing.assert_allclose(values, expected[name], atol=1e-4)


@pytest.mark.parametrize("size", [0.1, 3, 50, 1e4])
def test_likelihood_is_good_to_single_precision_at_any_log_odds(answers, size):
    spec = bl.Spec.load("straight")
    structure = Structure(prepare(bl.read(answers(videos=6)).table), spec)
    layout, sample = Sampler(structure, Settings(spec, chains=1), 1).layout, structure.sample
    coefficients = size * np.random.default_rng(1).standard_normal((1, 4, layout.blocks * LANES), np.float32)
    lane, z = (
        layout.lane[sample.question],
        np.column_stack([structure.product(leaf) for leaf in layout.leaves]),
    )
    parts = z * coefficients[0].T[lane]
    logits = parts.sum(axis=1)

    def by_lane(values):
        return np.bincount(lane, values, coefficients.shape[2])

    values, gradients = layout.likelihoods(coefficients, np.zeros(5))
    # Rounding is relative to the terms that are summed, not to their sum.
    error = np.abs(values[0] - by_lane(sample.correct * logits - np.logaddexp(0, logits)))
    assert (error <= SINGLE * by_lane(1 + np.abs(parts).sum(axis=1))).all()
    expected = [by_lane(column * (sample.correct - expit(logits))) for column in z.T]
    assert (np.abs(gradients[0] - expected) <= 10 * SINGLE * by_lane(sample.trials)).all()


def test_arrays_of_another_type_are_refused_before_any_is_read(answers):
    from numba.core.errors import NumbaError

    sampler = Sampler(Structure(prepare(bl.read(answers(videos=6)).table), bl.Spec()), Settings(chains=1), 1)
    sampler.coordinates = sampler.coordinates._replace(sites=sampler.coordinates.sites.astype(float))
    with pytest.raises(NumbaError, match="single precision"):
        sampler.evaluate(0)
