"""A study that is extended is the study of all its results, and only what is new was fitted."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.cli import main

QUICK = {"draws": 20, "chains": 2, "seed": 3, "progress": False}
FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(scope="module")
def table(answers):
    rows = answers({name: bl.Logit(a=1 + k / 2) for k, name in enumerate("ABC")}, budgets=(8, 16, 32))
    return rows.assign(benchmark="first")


def assert_as_one(extended, together):
    assert (extended.configs, extended.settings) == (together.configs, together.settings)
    pd.testing.assert_frame_equal(extended.results.to_frame(), together.results.to_frame())
    pd.testing.assert_frame_equal(extended.summary(), together.summary())
    pd.testing.assert_frame_equal(extended.check(), together.check())
    assert set(extended.findings) == set(together.findings)


@pytest.mark.parametrize(
    ("new", "reused"),
    [
        (lambda rows: rows.query("model == 'C'"), 2),
        (
            lambda rows: rows.query("model == 'C'").assign(
                task="x", correct=lambda rows: rows["correct"] / 2
            ),
            2,
        ),
        (lambda rows: rows.query("model == 'C' and frames == 8").assign(model="A", frames=64), 1),
        (lambda rows: rows.query("model == 'C'").assign(model="A", benchmark="second"), 2),
        (lambda rows: rows.query("model == 'C' and frames == 8").assign(model="A", frames=0), 2),
    ],
    ids=["a configuration", "graded, with a column more", "a budget", "a benchmark", "a blind run"],
)
def test_only_what_is_new_is_fitted(table, new, reused):
    old = table.query("model != 'C'")
    extended = bl.fit([bl.fit(old, **QUICK), new(table)], progress=False)
    assert extended.fitter.reused == reused
    assert_as_one(extended, bl.fit(old, new(table), **QUICK))


def test_a_split_study_keeps_its_split_blind_rows_findings_and_flag(table, tmp_path):
    table = table.assign(task=table["video"].str[-1].astype(int) % 2, simulated=True)
    old, new = table.query("model == 'A'"), table.query("model == 'B'")
    old = pd.concat([old, old[:3], old.query("frames == 8").assign(frames=0), old.assign(benchmark="second")])
    study = bl.fit(old, by="task", spec="straight", **QUICK)
    assert {"repeats", "blind"} <= {note.kind for note in study.findings}
    study.save(tmp_path / "study.nc")
    extended = bl.fit(tmp_path, new, progress=False)
    assert (extended.fitter.reused, extended.results.simulated) == (4, True)
    assert_as_one(extended, bl.fit(old, new, by="task", spec="straight", **QUICK))


def test_other_settings_fit_everything_again(table):
    study = bl.fit(table.query("model == 'A'"), **QUICK)
    extended = bl.fit(study, table.query("model == 'B'"), seed=0, progress=False)
    assert (extended.fitter.reused, extended.settings.seed, extended.settings.draws) == (0, 0, 20)


def test_options_for_reading_leave_the_study_as_it_is(table):
    table = table.rename(columns={"frames": "tokens"})
    study = bl.wls(table.query("model == 'A'"), unit="tokens")
    new = table.query("model == 'B'")
    extended = bl.wls(study, new.assign(correct=5 * new["correct"]), scale=5, columns={"length": None})
    pd.testing.assert_frame_equal(extended["A"].answers, study["A"].answers)
    assert (extended["B"].form.unit, extended["B"].answers["correct"].sum()) == (
        "tokens",
        new["correct"].sum(),
    )


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*.nc")), ids=lambda path: path.stem)
def test_a_study_of_any_format_is_extended_and_pairs_with_what_is_new(path):
    study = bl.load(path)
    extended = bl.fit(path, study["A"].answers.drop(columns="config").assign(model="new"), progress=False)
    assert extended.fitter.reused >= len(study)
    assert (extended.settings, len(extended.results.blind)) == (study.settings, len(study.results.blind))
    np.testing.assert_array_equal(
        extended["A"].parameters["conditional"], study["A"].parameters["conditional"]
    )
    slopes = [extended[name].laws["hierarchical"].values[:, 1] for name in ("A", "new")]
    assert np.corrcoef(slopes)[0, 1] > 0.8


@pytest.fixture(scope="module")
def with_holes(table):
    """Rows with holes, and a study of them as from the releases that fitted only complete questions."""
    rows = table.query("model == 'A'")
    lacking = rows["video"].isin(rows["video"].unique()[:4])
    rows = rows[~lacking | (rows["frames"] < 32)]
    whole, complete = bl.wls(rows), bl.fit(rows[~lacking[rows.index]], **QUICK)
    answers, fit = whole["A"].answers, complete["A"]
    sample = replace(fit.sample, places=np.flatnonzero(answers["video"].isin(fit.sample.videos)))
    fits = {"A": replace(fit, sample=sample, answers=answers, build="an earlier release")}
    return rows, replace(complete, results=whole.results, fits=fits)


def test_rows_that_an_earlier_release_set_aside_are_fitted_when_it_is_extended(with_holes):
    rows, study = with_holes
    copy = rows.assign(model="B")
    assert_as_one(bl.fit(study, copy, progress=False), bl.fit(rows, copy, **QUICK))


def test_specifications_are_ranked_on_the_rows_that_an_earlier_release_fitted(with_holes):
    _, study = with_holes
    ranking = study.compare_specs("no-interaction", folds=2)
    assert ranking["videos"].tolist() == [len(study["A"].sample.videos)] * 2
    assert ranking["elpd"].min() > 1.1 * ranking["elpd"].max()


def test_the_command_extends_a_study_in_its_own_folder(table, tmp_path, capsys):
    out = tmp_path / "out"
    for name in "AB":
        table.query("model == @name").to_csv(tmp_path / f"{name}.csv", index=False)
    main(["fit", str(tmp_path / "A.csv"), "--out", str(out), "--draws", "20", "--seed", "3"])
    main(["fit", str(out / "study.nc"), str(tmp_path / "B.csv"), "--out", str(out)])
    assert "Reused 1 of 2 fits" in capsys.readouterr().out
    study = bl.load(out)
    assert (study.configs, study.settings.seed, study.settings.draws) == (["A", "B"], 3, 20)
    assert not list(out.glob("earlier-*"))
    assert bl.fit(out, progress=False).fitter.reused == 2


def test_results_with_only_lengths_and_results_with_distances_share_a_report(table, tmp_path):
    lengths = table.query("model == 'A' and tier == 'long'").drop(columns=["distance", "tier"])
    distances = table.query("model == 'B'").assign(benchmark="second")
    extended = bl.wls(bl.wls(lengths), distances)
    assert [fit.form.distance_is_length for fit in extended.fits.values()] == [True, False]
    assert "image/svg" in extended.report(tmp_path / "report.html").read_text()


def test_a_folder_of_results_is_read_though_it_holds_a_study(table, tmp_path):
    bl.wls(table.query("model == 'A'")).save(tmp_path / "study.nc")
    table.query("model == 'B'").to_csv(tmp_path / "B.csv", index=False)
    assert bl.wls(tmp_path).configs == ["B"]
