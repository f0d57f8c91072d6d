"""Specifications, their priors, and the terms that they yield."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

import bayeslaw as bl
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.hierarchical.posterior import sample_posterior
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.storage import earlier

LAW = ["intercept", "budget", "distance", "budget:distance"]


def sweep(questions=200, budgets=(8, 16, 32, 64), **by_question):
    """Simulated answers that follow no law, with two questions a video."""
    rng, question = np.random.default_rng(0), np.arange(questions).repeat(len(budgets))
    table = pd.DataFrame({"model": "m", "video": question // 2, "question": question})
    table = table.assign(
        frames=np.tile(budgets, questions), length=rng.uniform(60, 3000, questions)[question // 2]
    )
    extra = {name: np.asarray(values)[question] for name, values in by_question.items()}
    return table.assign(correct=rng.integers(2, size=len(table)), **extra)


def laid(table, **fields):
    spec = bl.Spec(**fields)
    return Structure(prepare(bl.read(table).table, spec.terms), spec)


def spans(x, columns):
    return np.allclose(x @ np.linalg.lstsq(x, columns)[0], columns, atol=1e-8)


@pytest.mark.parametrize("count", [2, 3, 4, 13])
def test_each_budget_has_its_own_level_and_distance_slope(count):
    structure = laid(sweep(budgets=np.arange(1, count + 1) * 8))
    levels = pd.get_dummies(structure.sample.rows["budget"]).to_numpy(float)
    assert len(structure.terms) == 2 * count
    assert spans(structure.x, np.hstack([levels, levels * structure.factors["distance"][:, None]]))
    np.testing.assert_array_equal(structure.x[:, :4], structure.sample.x)
    np.testing.assert_allclose(structure.x[:, :4].T @ structure.x[:, 4:], 0, atol=1e-9)


def test_budgets_that_are_no_grid_get_a_few_knots():
    table = sweep()
    table["frames"] = (table["frames"] * table["length"] / 60).round()
    assert [name for name in laid(table).terms if name.endswith("]")] == ["bend[1]", "bend[2]", "bend[3]"]


def test_the_straight_model_is_that_of_format_1():
    table = sweep(task=np.arange(200) % 3)
    stored = {"name": "default", "terms": ["c", "a", "beta", "e", "delta"], "curved": False, "scale_sd": 5.0}
    spec = earlier.settings(json.dumps({"spec": stored})).spec
    assert spec == bl.Spec.load("straight")
    assert Structure(laid(table).sample, spec).terms == LAW
    curved = earlier.settings(json.dumps({"spec": stored | {"curved": True}})).spec
    assert Structure(laid(table).sample, curved).terms == [*LAW, "budget:budget"]


def test_values_with_few_questions_get_no_terms():
    task = ["a"] * 100 + ["b"] * 60 + ["c:d"] * 30 + ["rare"] * 6 + [None] * 4
    assert laid(sweep(task=task), bends=False).terms[4:] == [
        "task[b]",
        "task[c:d]",
        "task[b]:budget",
        "task[c:d]:budget",
    ]
    for useless in (np.arange(200), ["one"] * 200):
        assert laid(sweep(task=useless), bends=False).terms == LAW
    assert len(laid(sweep(1200, task=np.arange(1200) % 50), bends=False).terms) == 4 + 2 * 20


def test_covariates_may_be_numbers_and_repeats_are_left_out():
    words = np.r_[np.nan, np.arange(199.0)]
    table = sweep(task=np.arange(200) % 2, again=np.array(["x", "y"])[np.arange(200) % 2], words=words)
    structure = laid(table, bends=False, covariates=["task", "again", "Words"])
    assert structure.terms[4:] == ["task[1]", "task[1]:budget", "Words", "Words:budget"]
    assert (structure.factors["Words"].mean(), structure.factors["Words"].std()) == pytest.approx((0, 1))
    with pytest.raises(bl.InputError, match=r"'wrods'.*words"):
        _ = laid(table, covariates=["wrods"]).terms


def test_a_fixed_term_is_a_change_to_the_specification_alone():
    table, rng = sweep(600, task=np.arange(600) % 2), np.random.default_rng(1)
    d = np.log10(table["length"]) - np.log10(table["length"]).mean()
    table["correct"] = rng.binomial(1, expit(2 * (table["task"] - 0.5) * d))
    fit = bl.fit(table, spec=bl.Spec(fixed=["task:distance"]), draws=100, progress=False)["m"]
    added = fit.idata["posterior"]["conditional"].sel(term="task[1]:distance")
    assert abs(added.mean() - 2) < 3 * added.std() < 1
    assert fit.model.coords["term"][-1] == "task[1]:distance"


def test_stated_priors_reach_the_sampler_and_the_log_prior():
    priors = {"budget": {"mean": 3, "sd": 0.01}, "bend": 0.02, "sd_question": {"budget": 0.03}, "sd_video": 2}
    structure = laid(sweep(40), priors=priors)
    posterior = sample_posterior(structure, Settings(structure.spec, draws=200))
    theta, scales = posterior.variables["conditional"], posterior.variables["sd_question"]
    assert (theta[:, 1].mean(), theta[:, 1].std()) == pytest.approx((3, 0.01), abs=0.002)
    assert theta[:, 4].std() == pytest.approx(0.02, rel=0.15)
    assert scales[:, 1].mean() == pytest.approx(0.03 * np.sqrt(2 / np.pi), rel=0.15)
    expected = norm.logpdf(theta, [0, 3, 0, 0, 0, 0, 0, 0], [5, 0.01, 5, 5, 0.02, 0.02, 5, 5]).sum(axis=1)
    expected += norm.logpdf(np.hstack([posterior.variables["sd_video"], scales]), 0, [2, 2, 7, 0.03]).sum(
        axis=1
    )
    assert np.ptp(posterior.log_prior - expected) < 1e-9
    narrower = replace(posterior, structure=Structure(structure.sample, structure.spec.scaled(0.5)))
    np.testing.assert_allclose(narrower.log_prior, 4 * posterior.log_prior)


@pytest.mark.parametrize("name", bl.Spec.shipped())
def test_a_shipped_specification_can_be_hashed_and_saved(name):
    spec = bl.Spec.load(name)
    assert {earlier.settings(Settings(spec).to_json()).spec} == {spec}
    assert (replace(spec, name="default") == bl.Spec()) == (name == "default")


def test_population_priors_are_kept_as_tuples():
    spec = bl.Spec.load("population-prior")
    assert spec.population == (("alpha", 0.3, 0.2, 500.0), ("e", 0.0, 0.3, None))
    assert bl.Spec(population={"e": {"mean": 0, "sd": 0.6}}).population == spec.scaled(2).population[1:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("term = []", "unknown key 'term'"),
        ('video = ["slope"]', "intercept, budget"),
        ('terms = ["c", "e"]', "e needs both"),
        ("scale_sd = -1", "positive"),
        ("curved = 1", "true or false"),
        ("terms = [", "mine.toml"),
        ("", "sets nothing"),
        ('covariates = "task"', "list of names"),
        ('covariates = ["budget"]', "further columns"),
        ('fixed = ["task:size"]', "budget, distance, length, task"),
        ("priors.budgte = 1", "'budgte'.*intercept, budget"),
        ("bends = false\npriors.bend = 1", "'bend'"),
        ("priors.sd_video.slope = 1", r"sd_video\[slope\].*sd_video\[budget\]"),
        ("priors.sd_video.budget = {mean = 1, sd = 1}", "no mean"),
        ("priors.budget = {mean = 1}", "needs a mean and an sd"),
        ("priors.budget = 0", "positive"),
        ("priors = 1", "table of priors"),
        ("population.beta = {mean = 0, sd = 1}", "alpha, e"),
        ("population.alpha = 0.3", "needs a mean and an sd"),
        ("population.e = {mean = 0, sd = 1, distance = 5}", "no distance"),
        ('terms = ["c", "a"]\npopulation.e = {mean = 0, sd = 1}', "leaves out e"),
    ],
)
def test_a_bad_specification_names_its_cause(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(bl.InputError, match=message):
        bl.Spec.load(tmp_path / "mine.toml")


@pytest.mark.parametrize(("questions", "expected"), [(3, {"video": 2, "question": 7}), (1, {"video": 7})])
def test_the_innermost_level_has_the_wide_prior(answers, questions, expected):
    table = answers(videos=20)
    table = table[table.groupby("video")["question"].rank(method="dense") <= questions]
    for spec, factor in ((bl.Spec(), 1), (bl.Spec().scaled(2), 2)):
        structure = bl.wls(table, spec=spec)["simulated"].structure
        assert {
            level: structure.priors[f"sd_{level}"][1][0] / factor for level in structure.effects
        } == expected
