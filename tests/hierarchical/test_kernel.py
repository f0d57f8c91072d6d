"""The kernel against a plain NumPy statement of docs/sampler.md, and against the PyMC model."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

import bayeslaw as bl
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.hierarchical.fast.chains import Sampler
from bayeslaw.hierarchical.fast.lanes import LANES
from bayeslaw.hierarchical.structure import Structure

SINGLE = 2e-6  # a few units in the last place of the kernel's single precision


def with_tasks(table):
    question = table["question"] + table["tier"]
    return table.assign(question=question, task=question.factorize()[0] % 3)


def one_sided(table):
    table = table[table["budget"] > 0.05]
    return table.assign(
        trials=1, correct=(table["correct"] > 0) | (table["question"].factorize()[0] % 2 == 0)
    )


SHAPES = {
    "one-sided, with four leaves": (one_sided, "default"),
    "one-sided, with two": (lambda t: with_tasks(one_sided(t)), "default"),
    "one-sided, with one": (one_sided, "intercepts"),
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
    found = Sampler(Structure(sample, spec), Settings(spec, chains=1), 1)
    if request.param.startswith("one-sided"):
        assert (len(found.coordinates.rotations), found.coordinates.tempering) in [(2, 1), (4, 1)]
    return found


def reference(sampler, position):
    """At a position: the model's variables in each image, the log density, and the images' shares."""
    layout, structure, c = sampler.layout, sampler.layout.structure, sampler.coordinates
    tree, scales, video, leaves = layout.tree, len(layout.scales), layout.video_of_lane, len(layout.leaves)
    first_line, first_leaf = -(-len(c.centre) // LANES), layout.size - layout.blocks * leaves

    def by_lane(blocks):
        return np.moveaxis(blocks.astype(float), 0, -2).reshape(*blocks.shape[1:-1], len(video))

    # The scales and θ.
    raw = c.centre + c.root @ position.ravel()[: len(c.centre)]
    levelled = c.knee * np.logaddexp(0, raw[:scales] / c.knee)
    m = np.sqrt(1 + (np.sinh(levelled) ** 2).sum())
    values = np.r_[tree.yardstick * np.sinh(levelled), m**c.tempering * raw[scales:]]
    density = np.log(np.cosh(levelled) * expit(raw[:scales] / c.knee)).sum() + len(
        raw[scales:]
    ) * c.tempering * np.log(m)
    density -= (((values - tree.prior[0]) / tree.prior[1]) ** 2).sum() / 2
    tempered = values / (m / c.rough[-1]) ** c.tempering
    s, (h, nu) = np.append(tempered, 0)[tree.leaf_global][:, None], by_lane(c.sites).swapaxes(0, 1)
    k, parent = 1 / (1 + h * s**2), np.zeros(h.shape)
    for j, own in enumerate(map(slice, tree.first_term, tree.first_term[1:])):
        parent[j] = tempered[tree.term_global[own]] @ by_lane(tree.x)[own]

    # Each video's effects, from the Cholesky root of their covariance given the sites.
    units, lines = position.copy(), len(tree.line_leaf)
    if lines:
        zeta = position[first_line:first_leaf].reshape(lines, -1).T
        z = np.eye(leaves)[:, tree.line_leaf, None] * tempered[:lines, None] * by_lane(tree.line_weight)
        member = np.eye(len(zeta))[video]
        covariance = np.linalg.inv(np.eye(lines) + np.einsum("qv,jq,jaq,jbq->vab", member, k * h, z, z))
        pull, root = (
            np.einsum("qv,jq,jaq->va", member, k * (nu - h * parent), z),
            np.linalg.cholesky(covariance),
        )
        unit = (covariance @ pull[..., None] + root @ zeta[..., None])[..., 0]
        parent += np.einsum("jaq,qa->jq", z, unit[video])
        units[first_line:first_leaf] = unit.T.reshape(-1, LANES)
        density += np.linalg.slogdet(root)[1].sum()
    density -= (units[:first_leaf].ravel()[len(values) :] ** 2).sum() / 2

    # Each question's effects, once for each image. The likelihood comes from the NumPy predictor.
    shift, stretch = np.einsum(
        "t,jtcq->cjq", np.tanh(np.log(np.r_[s[:, 0] + 1e-99, m] / c.rough)), by_lane(c.bends)
    )
    xi = by_lane(position[first_leaf:].reshape(layout.blocks, leaves, LANES))
    lane = layout.lane[structure.groups[list(structure.effects)[-1] if structure.effects else "question"]]
    images, weights = [], []
    for rotation in c.rotations:
        unit = s * k * (nu - h * parent) + np.sqrt(k) * (shift + np.exp(stretch) * (rotation @ xi))
        units[first_leaf:] = unit.reshape(leaves, layout.blocks, LANES).swapaxes(0, 1).reshape(-1, LANES)
        images.append(layout.variables(values[None], units.ravel()[layout.wanted][None]))
        logits = structure.logits(images[-1])[0]
        rows = structure.sample.correct * logits - structure.sample.trials * np.logaddexp(0, logits)
        weights.append(np.bincount(lane, rows, len(video)) - (unit**2).sum(axis=0) / 2)
    density += logsumexp(weights, axis=0).sum() + (np.log(k) / 2 + stretch).sum()
    return images, density, softmax(weights, axis=0)[:, layout.lane]


def evaluated(sampler, position):
    sampler.chains[0].position[:] = position
    return sampler.evaluate(0), sampler.chains[0].gradient.astype(float)


def positions(sampler, count):
    found = np.random.default_rng(2).standard_normal((count, sampler.layout.size, LANES), np.float32)
    found[0, 0, :2] -= 3  # far into the softplus
    return found.astype(float)


def test_density_and_gradient_equal_the_reference(sampler):
    rng = np.random.default_rng(3)
    for position in positions(sampler, 2):
        value, gradient = evaluated(sampler, position)
        assert value == pytest.approx(reference(sampler, position)[1], rel=SINGLE)
        # Each global, and some of the rest.
        places = np.r_[: len(sampler.coordinates.centre), rng.choice(position.size, 20)]
        for place in places:
            step = 1e-5 * (np.arange(position.size) == place).reshape(position.shape)
            slope = (reference(sampler, position + step)[1] - reference(sampler, position - step)[1]) / 2e-5
            assert gradient.ravel()[place] == pytest.approx(slope, rel=1e-3, abs=1e-3)


@pytest.mark.slow
def test_density_equals_the_pymc_models_times_the_measured_jacobian(sampler):
    from bayeslaw.hierarchical.model import build

    layout, images = sampler.layout, sampler.coordinates.rotations
    plain = build(layout.structure).compile_logp(jacobian=False, mode="FAST_COMPILE")
    used = np.r_[: len(sampler.coordinates.centre), layout.wanted]

    def flat(position):
        return np.concatenate([values.ravel() for values in reference(sampler, position)[0][0].values()])

    differences = []
    for position in positions(sampler, 2):
        position.ravel()[np.setdiff1d(np.arange(position.size), used)] = 0  # lanes that only pad
        steps = 1e-6 * np.eye(position.size)[used].reshape(-1, *position.shape)
        moves = np.array([flat(position + step) - flat(position - step) for step in steps]) / 2e-6
        (variables, *_), _, shares = reference(sampler, position)
        point = {name: values[0] for name, values in variables.items()}
        point |= {f"{name}_log__": np.log(point.pop(name)) for name in list(point) if name.startswith("sd_")}
        first_image = evaluated(sampler, position)[0] + np.log(shares[0]).sum()
        differences.append(first_image - plain(point) - np.linalg.slogdet(moves)[1])
    assert np.ptp(differences) < 2e-3  # equal up to a constant, in log densities of about -1,000
    # The images must form a group, or their average would not keep the posterior.
    for product in np.einsum("aij,bjk->abik", images, images).reshape(len(images) ** 2, *images.shape[1:]):
        assert any(np.allclose(product, image, atol=1e-6) for image in images)


def test_a_kept_draw_takes_each_image_as_often_as_its_share(sampler):
    draws, layout = sampler.draws(2000, True), sampler.layout
    position = positions(sampler, 2)[1]
    sampler.chains[0].position[:] = position
    sampler.advance(0, draws, slice(None), 0)
    images, _, shares = reference(sampler, position)
    found = layout.variables(draws.globals[0], draws.units[0])
    lowest = f"z_{list(layout.structure.effects)[-1]}" if layout.structure.effects else None
    for name in set(found) - {lowest}:
        np.testing.assert_allclose(found[name][:1], images[0][name], atol=1e-4)
    if lowest:
        taken = np.array([np.abs(found[lowest] - image[lowest]).max(axis=2) < 1e-4 for image in images])
        assert (taken.sum(axis=0) == 1).all()
        np.testing.assert_allclose(taken.mean(axis=1), shares, atol=5 * 0.5 / np.sqrt(2000))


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


@pytest.mark.slow
def test_arrays_of_another_type_are_refused_before_any_is_read(answers):
    from numba.core.errors import NumbaError

    sampler = Sampler(Structure(prepare(bl.read(answers(videos=6)).table), bl.Spec()), Settings(chains=1), 1)
    sampler.coordinates = sampler.coordinates._replace(sites=sampler.coordinates.sites.astype(float))
    with pytest.raises(NumbaError, match="single precision"):
        sampler.evaluate(0)
