import runpy
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chisquare

import bayeslaw as bl
from bayeslaw.core.law import TERMS
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.hierarchical.posterior import sample_posterior
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.simulation import designs

PARAMETERS = ["conditional", "sd_video", "sd_question"]
# A pooled logistic regression with video-clustered standard errors.
MLVU_ALPHA_500 = {
    "InternVL3.5-8B": (0.182, 0.044),
    "LLaVA-NeXT-Video-7B": (0.182, 0.059),
    "Qwen2.5-VL-7B": (0.450, 0.044),
    "Qwen3-VL-8B": (0.104, 0.039),
}


def default_model(parts):
    import pymc as pm

    with pm.Model(coords=parts.coords) as model:
        parts.observe(parts.fixed() + parts.varying("video") + parts.varying("question"))
    return model


@pytest.mark.slow
@pytest.mark.parametrize("trials", [1, 8], ids=["with images", "without"])
def test_both_back_ends_give_the_same_posterior(trials):
    design = designs.grid(designs.mlvu(60), (8, 16, 32, 64)).assign(trials=trials)
    rows = bl.simulate({"m": bl.Logit(sd_question=(3, 1.5, 0, 0))}, design).results.table
    structure = Structure(prepare(rows.assign(task=np.arange(len(rows)) // 4 % 2)), bl.Spec())
    assert {"bend[2]:distance", "task[1]:budget"} <= set(structure.terms)
    ours, theirs = (sample_posterior(structure, Settings(draws=1500), own) for own in (None, default_model))
    assert (ours.own_model, theirs.own_model) == (False, True)
    names = [*PARAMETERS, "unweighted", "z_question"]
    some = {"question": structure.ids["question"][:5]}
    ours, theirs = (
        az.summary(p.trace, var_names=names, coords=some, round_to="none") for p in (ours, theirs)
    )
    for moment in ("mean", "sd"):
        error = np.hypot(ours[f"mcse_{moment}"], theirs[f"mcse_{moment}"])
        assert (np.abs(ours[moment] - theirs[moment]) < 4 * error).all()


@pytest.mark.slow
def test_simulation_based_calibration():
    histograms = runpy.run_path(str(Path(__file__).parents[2] / "reports" / "sbc.py"))["histograms"]
    table = histograms(designs.grid(designs.mlvu(12), (8, 16, 64)), runs=100)
    assert len(table) == 6 + 2 + 2 + 1
    assert chisquare(table, axis=1).pvalue.min() > 0.01 / len(table)


@pytest.mark.slow
@pytest.mark.parametrize("config", MLVU_ALPHA_500)
def test_real_answers_give_the_reference_values(mlvu_study, config):
    estimate, error = MLVU_ALPHA_500[config]
    alpha = mlvu_study.draws(500)["alpha"].sel(config=config)
    assert float(alpha.median()) == pytest.approx(estimate, abs=0.02)
    assert float(alpha.std()) == pytest.approx(error, rel=0.15)
    assert mlvu_study[config].convergence.within(1.01)


@pytest.mark.slow
def test_conditional_values_are_not_the_population_ones(mlvu_study):
    fit = bl.fit(bl.Results(mlvu_study["Qwen2.5-VL-7B"].answers), spec="straight", progress=False)[
        "Qwen2.5-VL-7B"
    ]
    posterior = fit.idata["posterior"].to_dataset().mean(["chain", "draw"])
    assert posterior["conditional"].sel(term="budget") == pytest.approx(1.68, abs=0.1)
    assert posterior["sd_question"].sel(question_term="intercept") == pytest.approx(5.7, abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("process", [bl.Logit(), bl.Memory()])
def test_the_truth_is_recovered_on_rivers_design(shared, process):
    simulation = bl.simulate({"m": process}, shared / "river" / "Retro-Memory.json")
    assert len(simulation.results.table) == 19_344
    draws = bl.fit(simulation.results, progress=False)["m"].laws["hierarchical"].values
    assert (np.abs(draws.mean(axis=0) - simulation.truth.loc["m"]) < 3 * draws.std(axis=0)).all()


@pytest.mark.slow
@pytest.mark.parametrize("scales", [(12, 6, 3, 1), (30, 20, 10, 3)])
def test_nearly_deterministic_answers_converge(scales):
    simulation = bl.simulate({"m": bl.Logit(sd_question=scales)}, designs.river(15))
    assert bl.fit(simulation.results, progress=False)["m"].convergence.within(1.02)


def test_population_values_from_any_models_probabilities(small_study):
    fit = small_study["A"]
    variables = fit.posterior.variables
    found = fit.population(expit(fit.structure.logits(variables)))
    law = fit.laws["hierarchical"].values
    np.testing.assert_allclose(
        (found.mean() - law.mean(axis=0)) / law.std(axis=0), 0, atol=4 / np.sqrt(len(found))
    )
    np.testing.assert_allclose(found.std(), law.std(axis=0), rtol=0.1)
    with pytest.raises(bl.InputError, match="logits"):
        fit.population(fit.structure.logits(variables))


def test_arviz_accepts_idata(small_study):
    table = az.summary(small_study["A"].idata, var_names=[*TERMS, "alpha", *PARAMETERS], round_to="none")
    assert "sd_question[budget:distance]" in table.index
    assert (table["r_hat"] < 1.05).all()
    assert small_study["A"].idata["posterior"].attrs["sampling_time"] > 0


@pytest.mark.parametrize(
    ("name", "terms", "varying"),
    [("default", 7, 4), ("straight", 5, 4), ("intercepts", 7, 1), ("no-interaction", 5, 3), ("curved", 6, 4)],
)
def test_each_shipped_specification_fits(answers, name, terms, varying):
    simulation = bl.simulate({"m": bl.Logit(e=0)}, designs.river(25), budgets=(0.05, 0.2, 0.8))
    study = bl.fit(simulation.results, spec=name, draws=100, chains=2, progress=False)
    sizes = study["m"].idata["posterior"].sizes
    assert (sizes["term"], sizes["question_term"]) == (terms, varying)
    assert study.summary(100).iloc[-1]["estimate"] == pytest.approx(1.2, abs=0.45)


@pytest.mark.parametrize(("trials", "mean", "sd"), [(10_000, 1, 7), (25, 1, 7), (200, -6.5, 0.3), (1, 4, 1)])
def test_many_trials_and_rare_outcomes_converge_at_once(trials, mean, sd):
    rng, question, frames = np.random.default_rng(0), np.arange(200).repeat(4), np.tile([8, 16, 32, 64], 200)
    intercept, slope = sd * rng.normal(size=(2, 200))[:, question]
    correct = rng.binomial(trials, expit(mean + intercept + (1 + slope / 3) * np.log10(frames / 22)))
    rows = {
        "video": question // 2,
        "question": question,
        "frames": frames,
        "trials": trials,
        "correct": correct,
    }
    structure = Structure(prepare(bl.read(pd.DataFrame(rows).assign(model="m")).table), bl.Spec())
    found = sample_posterior(structure, Settings(draws=250)).convergence
    assert found.within(1.02)
    assert found.parameter_ess > 100


@pytest.mark.slow
def test_many_trials_converge_where_a_questions_effects_are_nearly_collinear():
    rng, question = np.random.default_rng(0), np.arange(60).repeat(9)
    rows = pd.DataFrame({"video": question // 6, "question": question, "frames": np.tile([8, 16, 32], 180)})
    # Each question's three distances lie close together, and far from the mean.
    distance = 10 ** (rng.uniform(1, 3.5, 60).repeat(3) + rng.uniform(0, 0.5, 180)).repeat(3)
    logits = 3 * rng.normal(size=60)[question] + np.log10(rows["frames"] / 16)
    rows = rows.assign(model="m", distance=distance, trials=2000, correct=rng.binomial(2000, expit(logits)))
    structure = Structure(prepare(bl.read(rows).table), bl.Spec())
    assert len(structure.effects["question"]) == 4
    assert sample_posterior(structure, Settings()).convergence.within(1.02)


def test_the_numbers_do_not_depend_on_the_cores(answers, monkeypatch):
    structure, found = Structure(prepare(bl.read(answers()).table), bl.Spec()), []
    for cores in (1, 3):
        monkeypatch.setattr("bayeslaw.core.parallel.cores", lambda cores=cores: cores)
        found.append(sample_posterior(structure, Settings(draws=20)).trace["posterior"].to_dataset())
    assert found[0].equals(found[1])


@pytest.mark.slow
def test_real_answers_pass_the_predictive_checks(mlvu_study):
    table = mlvu_study.check()
    statuses = table["status"][table["check"].str.startswith("predictive")]
    assert len(statuses) == 8
    assert (statuses == "pass").sum() >= 7


def test_numbers_depend_on_the_rows_and_seed_alone(answers):
    table = answers({"A": bl.Logit(), "B": bl.Memory()})

    def summary(rows, seed=3):
        found = bl.fit(rows, seed=seed, draws=50, chains=2, progress=False).summary(100)
        return found[found["config"] == "B"].reset_index(drop=True)

    alone = table[table["model"] == "B"].sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(summary(table), summary(alone), check_exact=True)
    assert not summary(alone).equals(summary(alone, seed=4))


def test_a_posterior_too_large_to_hold_is_refused_before_sampling(answers):
    with pytest.raises(bl.InputError, match=r"6,400,000 draws of .* over the limit"):
        bl.fit(answers(videos=60), draws=100_000, chains=64, progress=False)
