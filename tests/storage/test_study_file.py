import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xarray as xr

import bayeslaw as bl
from bayeslaw.core import netcdf

QUICK = {"draws": 20, "chains": 2, "progress": False}
FORMATS = Path(__file__).parents[1] / "formats"


def assert_same(study, loaded):
    pd.testing.assert_frame_equal(loaded.results.table, study.results.table)
    pd.testing.assert_frame_equal(loaded.summary(), study.summary(), check_exact=True)
    assert (loaded.settings, loaded.findings, loaded.by) == (study.settings, study.findings, study.by)
    assert repr(loaded) == repr(study)
    for name in study:
        assert (loaded[name].posterior is None) == (study[name].posterior is None)
        if study[name].posterior is not None:
            xr.testing.assert_equal(loaded[name].idata, study[name].idata)  # but for the time it took


def test_a_study_comes_back_whole(small_study, tmp_path):
    loaded = bl.load(small_study.save(tmp_path / "study.nc"))
    assert_same(small_study, loaded)
    pd.testing.assert_frame_equal(loaded.compare("A", "B"), small_study.compare("A", "B"))
    assert_same(small_study, bl.load(loaded.save(tmp_path / "study.nc")))


def forbid(monkeypatch, *names):
    def refuse(*arguments, **options):
        raise AssertionError("this should not have been run")

    for name in names:
        monkeypatch.setattr(name, refuse)


SAMPLER = "bayeslaw.hierarchical.posterior.sample_posterior"


def test_a_loaded_study_answers_without_sampling_or_checking(small_study, tmp_path, monkeypatch):
    path = small_study.save(tmp_path / "study.nc")
    forbid(monkeypatch, SAMPLER, "bayeslaw.analysis.checks.run")
    loaded = bl.load(path)
    for ask in (
        lambda study: study.summary(adjust="task"),
        lambda study: study.compare("A", "B", by="task"),
        lambda study: study.subgroups("task"),
        lambda study: study.best(),
        lambda study: study.variance_shares(),
        lambda study: study.check(),
        lambda study: bl.plan(pilot=study, config="A").table,
    ):
        pd.testing.assert_frame_equal(ask(loaded), ask(small_study), check_exact=True)
    for name, check in small_study.checks("A").items():
        pd.testing.assert_frame_equal(loaded.checks("A")[name].table, check.table)
        assert {**vars(loaded.checks("A")[name]), "table": 0} == {**vars(check), "table": 0}


def test_what_needs_the_effects_gives_the_same_numbers_after_loading(small_study, tmp_path):
    loaded = bl.load(small_study.save(tmp_path / "study.nc"))
    assert "z_video" not in loaded["A"].parameters
    pd.testing.assert_frame_equal(loaded.effects("A"), small_study.effects("A"), check_exact=True)
    pd.testing.assert_frame_equal(loaded.robustness("A", "B"), small_study.robustness("A", "B"))
    xr.testing.assert_identical(
        loaded["A"].posterior_predictive()["posterior_predictive"],
        small_study["A"].posterior_predictive()["posterior_predictive"],
    )


def test_one_budget_and_no_distance_is_sampled_only_on_request(answers, tmp_path, monkeypatch):
    table = answers(videos=30, budgets=(16,)).drop(columns=["distance", "length"])
    with monkeypatch.context() as patched:
        forbid(patched, SAMPLER)
        study = bl.load(bl.fit(table, **QUICK).save(tmp_path / "study.nc"))
        study.report(tmp_path / "report.html")
        before = study.summary()
    name = study.configs[0]
    assert "not sampled" in before.query("method == 'hierarchical' and quantity == 'c'")["note"].iloc[0]
    assert study[name].idata["posterior"].sizes["draw"] == 20
    assert len(study.effects(name)) == 30
    pd.testing.assert_frame_equal(study.summary(), before)


def test_graded_scores_survive(answers, tmp_path):
    table = answers()
    table["correct"] = (table["correct"] + np.arange(len(table)) % 3) / 3
    study = bl.fit(table, **QUICK)
    assert study.graded
    assert_same(study, bl.load(study.save(tmp_path / "study.nc")))


@pytest.mark.parametrize("dtypes", [{}, {"dtype_backend": "pyarrow"}])
def test_odd_names_types_and_failures_survive(answers, tmp_path, dtypes):
    table = answers().assign(model="Qwen_2.5 <b>&$/é", **{"my/kind": "一"})
    table["video"] = table["video"].str[1:]
    table = pd.concat([table, table.assign(model="=x", correct=1)]).convert_dtypes(**dtypes)
    study = bl.fit(
        table.astype({"model": "category"}), spec=bl.Spec(scale_sd=2.5), seed=7, by="my/kind", **QUICK
    )
    assert_same(study, bl.load(study.save(tmp_path / "study.nc")))
    assert "<b>&" not in study._repr_html_()


def test_the_papers_estimator_alone_saves_too(answers, tmp_path):
    study = bl.wls(answers().drop(columns=["distance", "length"]))
    assert_same(study, bl.load(study.save(tmp_path / "study.nc")))


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*.nc")), ids=lambda path: path.stem)
@pytest.mark.parametrize("saved_again", [False, True])
def test_every_released_format_opens_whole(path, saved_again, tmp_path):
    study, expected = bl.load(path), json.loads(path.with_suffix(".json").read_text())
    if saved_again:
        study = bl.load(study.save(tmp_path / "study.nc"))
    assert (len(study.results.table), len(study.results.blind)) == (
        expected["rows"],
        expected.get("blind", 0),
    )
    saved = ["wls-cell", "wls-video", "hierarchical"]
    summary = study.summary(100, method=saved)
    np.testing.assert_allclose(summary["estimate"], np.array(expected["summary"], dtype=float))
    alpha = study.summary(100, config="A", method="posterior").iloc[-1]
    held = study["A"].posterior.trace["posterior"]
    assert alpha["estimate"] == pytest.approx((held["a"] + 2 * held["e"]).median().item())
    compared = study.compare("A", "B", 100, method=saved)
    if path.stem == "version-1":  # it refitted on the shared rows, where later versions project
        gap = compared.query("method == 'hierarchical' and quantity == 'gap'").iloc[0]
        least_ess = min(fit.convergence.ess for fit in study.fits.values())
        monte_carlo_error = (gap["upper"] - gap["lower"]) / 3.92 / least_ess**0.5
        assert gap["estimate"] == pytest.approx(expected["compare"][-1], abs=3 * monte_carlo_error)
    else:  # projections are in single precision, which varies by processor
        np.testing.assert_allclose(compared["estimate"], np.array(expected["compare"], dtype=float), 1e-3)
    assert study["A"].posterior_predictive()["posterior_predictive"].sizes["row"] == len(
        study["A"].sample.rows
    )


def test_format_3_keeps_its_checks_and_any_build_samples_its_effects_again(monkeypatch):
    forbid(monkeypatch, "bayeslaw.analysis.checks.run")
    study, expected = bl.load(FORMATS / "version-3.nc"), json.loads((FORMATS / "version-3.json").read_text())
    assert study.check()["status"].tolist() == expected["checks"]
    assert study["flat"].posterior is None
    saved, again = study["A"].parameters["a"], study["A"].idata["posterior"]
    assert "z_video" in again
    # Were they independent runs of 100 effective draws, this would be over three standard errors.
    assert abs(again["a"].mean() - saved.mean()) < 0.5 * saved.std()


def test_format_1_is_the_straight_model_and_answers_the_new_questions():
    study = bl.load(FORMATS / "version-1.nc")
    assert study.settings.spec == bl.Spec.load("straight")
    for fit in study.fits.values():
        pd.testing.assert_series_equal(
            fit.answers["correct"].iloc[fit.sample.places], fit.sample.rows["correct"], check_index=False
        )
    means = study.results.table.groupby(["config", "budget"])["correct"].mean()
    np.testing.assert_allclose(study.best()["estimate"], means)
    assert study.saving("A", "B")["estimate"].item() == pytest.approx(1)  # they tie at both shared budgets


def test_format_1s_effects_give_each_row_the_chance_that_they_gave_then():
    """Comparisons are computed from these chances. The file holds one Newton step on them, in each draw."""
    for fit in bl.load(FORMATS / "version-1.nc").fits.values():
        rows = fit.sample.rows
        budget, distance = np.log10(rows["budget"]), np.log10(rows["distance"])
        x = np.column_stack([np.ones(len(rows)), budget, distance, budget * distance])
        pooled = sm.Logit(rows["correct"], x).fit(disp=False)
        residuals = np.hstack(list(fit.sampled.chances())).T - pooled.predict()
        stepped = pooled.params.to_numpy() + residuals @ x @ pooled.cov_params().to_numpy()
        np.testing.assert_allclose(stepped, fit.parameters["unweighted"].values.reshape(-1, 4), atol=1e-3)


def test_a_damaged_or_foreign_file_is_refused(answers, tmp_path):
    path = bl.wls(answers()).save(tmp_path / "study.nc")
    whole = path.read_bytes()
    netcdf.write(path, {"/": xr.Dataset(attrs={"format_version": 99})})
    with pytest.raises(bl.InputError, match="newer bayeslaw"):
        bl.load(path)
    xr.Dataset({"x": 1}).to_netcdf(path, engine="h5netcdf")
    for content in (path.read_bytes(), b"", b"video,question\n", whole[: len(whole) // 2]):
        path.write_bytes(content)
        with pytest.raises(bl.InputError, match="not a bayeslaw study"):
            bl.load(path)


def test_a_failed_save_leaves_the_earlier_file(answers, tmp_path, monkeypatch):
    study = bl.wls(answers())
    before = study.save(tmp_path / "study.nc").read_bytes()

    def interrupted(self, store):
        raise KeyboardInterrupt

    monkeypatch.setattr(xr.Dataset, "dump_to_store", interrupted)
    with pytest.raises(KeyboardInterrupt):
        study.save(tmp_path / "study.nc")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.slow
def test_only_unchanged_fits_are_reused(answers, tmp_path, monkeypatch):
    table = answers({"A": bl.Logit(), "B": bl.Memory()})

    def reused(rows, **options):
        return bl.fit(rows, cache=tmp_path, **{**QUICK, **options}).fitter.reused

    assert reused(table[table["model"] == "A"]) == 0
    assert reused(table) == 1
    assert_same(bl.fit(table, cache=tmp_path, **QUICK), bl.fit(table, cache=tmp_path, **QUICK))
    flipped = table.assign(correct=table["correct"].mask(table.index == 0, 1 - table["correct"]))
    assert reused(flipped) == 1
    assert reused(table, seed=1) == reused(table, draws=21) == reused(table, spec=bl.Spec(scale_sd=4)) == 0
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:500])
    assert reused(table) == 0
    monkeypatch.setattr("bayeslaw.storage.cache.build", lambda: "a later version")
    assert reused(table) == 0
