"""The names of configurations that are fitted apart."""

import pandas as pd

import bayeslaw as bl
from bayeslaw.core import key


def halves(table, column):
    return pd.concat([table.assign(model="A", **{column: value}) for value in ("", "blank")])


def test_a_blank_benchmark_is_named(answers):
    results = bl.read(halves(answers(), "benchmark"))
    assert bl.audit(results).overview["config"].tolist() == ["A (blank)", "A [blank]"]
    assert "[]" not in bl.tables.accuracy(bl.wls(results)).to_markdown()


def test_a_blank_subgroup_is_named_also_if_it_was_saved_with_empty_brackets(answers, tmp_path, monkeypatch):
    table = answers().assign(model="A")
    table["task"] = table["video"].map(lambda video: "x" * (int(video[1:]) % 2))
    today = bl.load(bl.wls(table, by="task").save(tmp_path / "today.nc"))
    with monkeypatch.context() as patch:
        patch.setattr(key, "BLANK", " []")
        path = bl.wls(table, by="task").save(tmp_path / "earlier.nc")
    study = bl.load(path)
    assert today.configs == study.configs == list(map(str, study.keys.values())) == ["A (blank)", "A [x]"]
    pd.testing.assert_frame_equal(study.gain(), today.gain())
