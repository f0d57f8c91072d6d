import numpy as np
import pytest
import statsmodels.api as sm

import bayeslaw as bl
from bayeslaw.core import law
from bayeslaw.simulation import designs


def test_the_stated_law_is_the_population_law():
    truth = bl.simulate({"m": bl.Logit(c=1.0, a=1.87, beta=-0.4, e=-0.2, delta=0.1)}, designs.river(10)).truth
    np.testing.assert_allclose(truth.loc["m"], [1.0, 1.87, -0.4, -0.2, 0.1], atol=1e-7)


@pytest.mark.parametrize("process", [bl.Logit(), bl.Memory()])
def test_many_videos_give_the_truth_back(process):
    configs = {"first": process, "m": bl.NearCopy("first", 0.5, bl.Logit(a=0.3, e=0))}
    simulation = bl.simulate(configs, designs.river(1500), budgets=(0.04, 0.2, 0.9), seed=1)
    for name, rows in simulation.results.table.groupby("config"):
        x = law.design(rows["budget"], rows["distance"], rows["length"])
        groups = {"groups": rows["video"].factorize()[0]}
        fit = sm.GLM(rows["correct"].to_numpy(), x, sm.families.Binomial()).fit(
            cov_type="cluster", cov_kwds=groups
        )
        assert (np.abs(fit.params - simulation.truth.loc[name]) < 3.5 * fit.bse).all()


def test_simulated_results_say_so():
    study = bl.wls(bl.simulate({"A": bl.Logit(), "B": bl.Memory()}, "lvomnibench").results)
    assert repr(study).startswith("Simulated")
    assert study.summary()["simulated"].all()
    assert study.compare("A", "B")["sentence"].str.startswith("Simulated").all()


def test_a_users_design_keeps_its_rows(answers):
    results = bl.read(answers(budgets=(8, 16)).iloc[3:])
    again = bl.simulate(design=results).results.table
    keys = ["video", "question", "distance", "budget", "unit"]
    assert sorted(map(tuple, again[keys].values)) == sorted(map(tuple, results.table[keys].values))


def test_an_unknown_design_lists_the_known_ones():
    with pytest.raises(bl.InputError, match="river, mlvu, lvomnibench"):
        bl.simulate(design="rivr")


@pytest.mark.parametrize(
    ("process", "cause"),
    [(bl.Logit(accuracy=40), "share"), (bl.Memory(sd_video=(1,)), "3 number"), (bl.Logit(c=900), "the same")],
)
def test_a_process_that_makes_no_sense_is_refused(process, cause):
    with pytest.raises(bl.BayeslawError, match=cause):
        bl.simulate({"m": process}, "lvomnibench")


def test_a_bend_makes_accuracy_rise_and_fall_about_the_stated_law():
    process = bl.Logit(c=1.0, a=0.2, beta=-0.3, e=0, bend=-1.5)
    simulation = bl.simulate({"m": process}, designs.mlvu(8000), budgets=(8, 16, 32, 256))
    np.testing.assert_allclose(simulation.truth.loc["m"], [1.0, 0.2, -0.3, 0, 0], atol=1e-7)
    rows = simulation.results.table
    assert rows.groupby("budget")["correct"].mean().idxmax() == 32
    b = np.log10(rows["budget"])
    x = np.column_stack([np.ones(len(b)), b, np.log10(rows["length"]), b**2])
    groups = {"groups": rows["video"].factorize()[0]}
    fit = sm.GLM(rows["correct"].to_numpy(), x, sm.families.Binomial()).fit(
        cov_type="cluster", cov_kwds=groups
    )
    assert fit.params[-1] == pytest.approx(-1.5, abs=3.5 * fit.bse[-1])


def test_a_named_unit_survives_new_budgets():
    design = designs.mlvu(10).assign(unit="tokens")
    assert set(bl.simulate(design=design, budgets=(256, 1024)).results.table["unit"]) == {"tokens"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"configs": bl.Logit()}, "names with their processes"),
        ({"configs": {}}, "names with their processes"),
        ({"configs": {"A": None}}, "takes a bayeslaw.Logit"),
        ({"configs": {"A": bl.Logit(c=1, accuracy=0.7)}}, "give one"),
        ({"configs": {"A": bl.Logit(sd_video=(-1, 0, 0, 0))}}, "from 0 up"),
        ({"configs": {"A": bl.Logit(), "B": bl.NearCopy("A", "half")}}, "changed is"),
        ({"shared": 1.5}, "shared is"),
        ({"seed": -1}, "seed is"),
        ({"budgets": ["many"]}, "budgets is"),
        ({"design": 20}, "design is a int"),
        ({"design": designs.mlvu(5).iloc[:0]}, "no rows"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(bl.InputError, match=cause):
        bl.simulate(**{"design": "lvomnibench"} | options)


def test_faulty_results_are_not_taken_for_annotations(tmp_path):
    rows = designs.mlvu(10).rename(columns={"budget": "frames"})[["video", "question", "length", "frames"]]
    rows.assign(correct=["maybe", *"1" * (len(rows) - 1)]).to_csv(tmp_path / "results.csv", index=False)
    with pytest.raises(bl.InputError, match="row 2: correct 'maybe'"):
        bl.simulate(design=tmp_path / "results.csv")
    rows.drop(columns="frames").to_csv(tmp_path / "questions.csv", index=False)
    assert len(bl.simulate(design=tmp_path / "questions.csv", budgets=(8, 16)).results.table) == len(rows) / 2
