import arviz as az
import numpy as np
import nutpie
import pandas as pd
import pytest
from scipy.special import expit

import bayeslaw as bl
from bayeslaw.calibration import sbc
from bayeslaw.core.law import TERMS
from bayeslaw.hierarchical import predictive
from bayeslaw.simulation import designs

PARAMETERS = ["conditional", "sd_video", "sd_question"]
# A pooled logistic regression with video-clustered standard errors.
MLVU_ALPHA_500 = {
    "InternVL3.5-8B": (0.182, 0.044),
    "LLaVA-NeXT-Video-7B": (0.182, 0.059),
    "Qwen2.5-VL-7B": (0.450, 0.044),
    "Qwen3-VL-8B": (0.104, 0.039),
}


@pytest.mark.filterwarnings("ignore:.*(BLAS|object mode|Cannot cache)")
def test_the_posterior_matches_plain_pymc(answers):
    table = answers(
        {"m": bl.Logit(sd_question=(3, 1.5, 0, 0))}, 80, (8, 16, 32, 64, 128), design=designs.mlvu
    )
    fit = bl.fit(table, draws=2000, progress=False)["m"]
    compiled = nutpie.compile_pymc_model(fit.model, var_names=PARAMETERS)
    plain = nutpie.sample(compiled, draws=3000, chains=2, seed=1, target_accept=0.9, progress_bar=False)
    ours, theirs = (az.summary(d, var_names=PARAMETERS, round_to="none") for d in (fit.idata, plain))
    for moment in ("mean", "sd"):
        error = np.hypot(ours[f"mcse_{moment}"], theirs[f"mcse_{moment}"])
        assert (np.abs(ours[moment] - theirs[moment]) < 4 * error).all()


def test_simulation_based_calibration():
    table = sbc.calibrate(designs.grid(designs.mlvu(12), (8, 16, 64)), runs=100, progress=False)
    assert len(table) == 6 + 2 + 2 + 1
    assert table["p"].min() > 0.01 / len(table)


@pytest.mark.parametrize("config", MLVU_ALPHA_500)
def test_real_answers_give_the_reference_values(mlvu_study, config):
    estimate, error = MLVU_ALPHA_500[config]
    posterior = mlvu_study[config].idata["posterior"]
    alpha = posterior["a"] + posterior["e"] * np.log10(500)
    assert float(alpha.median()) == pytest.approx(estimate, abs=0.02)
    assert float(alpha.std()) == pytest.approx(error, rel=0.15)
    assert mlvu_study[config].convergence.reached


def test_conditional_values_are_not_the_population_ones(mlvu_study):
    fit = bl.fit(bl.Results(mlvu_study["Qwen2.5-VL-7B"].answers), spec="straight", progress=False)[
        "Qwen2.5-VL-7B"
    ]
    posterior = fit.idata["posterior"].to_dataset().mean(["chain", "draw"])
    assert posterior["conditional"].sel(term="budget") == pytest.approx(1.68, abs=0.1)
    assert posterior["sd_question"].sel(question_term="intercept") == pytest.approx(5.7, abs=0.2)


@pytest.mark.parametrize("process", [bl.Logit(), bl.Memory()])
def test_the_truth_is_recovered_on_rivers_design(shared, process):
    simulation = bl.simulate({"m": process}, shared / "river" / "Retro-Memory.json")
    assert len(simulation.results.table) == 19_344
    draws = bl.fit(simulation.results, progress=False)["m"].laws["hierarchical"].values
    assert (np.abs(draws.mean(axis=0) - simulation.truth.loc["m"]) < 3 * draws.std(axis=0)).all()


@pytest.mark.parametrize("scales", [(12, 6, 3, 1), (30, 20, 10, 3)])
def test_nearly_deterministic_answers_converge(scales):
    simulation = bl.simulate({"m": bl.Logit(sd_question=scales)}, designs.river(15))
    assert bl.fit(simulation.results, progress=False)["m"].convergence.within(1.02)


def test_population_values_from_any_models_probabilities(small_study):
    fit = small_study["A"]
    variables = predictive.stacked(fit.structure, fit.idata["posterior"].to_dataset())
    found = fit.population(expit(fit.structure.logits(variables)))
    np.testing.assert_allclose(found, fit.laws["hierarchical"].values, atol=1e-4)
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


def test_the_default_file_is_the_default():
    assert bl.Spec.load("default") == bl.Spec()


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
    ],
)
def test_a_bad_specification_names_its_cause(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(bl.InputError, match=message):
        bl.Spec.load(tmp_path / "mine.toml")


def test_numbers_depend_on_the_rows_and_seed_alone(answers):
    table = answers({"A": bl.Logit(), "B": bl.Memory()})

    def summary(rows, seed=3):
        found = bl.fit(rows, seed=seed, draws=50, chains=2, progress=False).summary(100)
        return found[found["config"] == "B"].reset_index(drop=True)

    alone = table[table["model"] == "B"].sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(summary(table), summary(alone), check_exact=True)
    assert not summary(alone).equals(summary(alone, seed=4))
