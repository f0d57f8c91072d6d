import io
import shutil
import subprocess
from html import escape

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import bayeslaw as bl
from bayeslaw.core.escape import latex
from bayeslaw.report.methods import paragraph

TABLES = [name for name in bl.tables.__all__ if name != "Table"]


def made(name, study):
    sides = (study.configs, study.configs[0]) if name == "savings" else ()
    return getattr(bl.tables, name)(study, *sides)


@pytest.mark.parametrize("name", TABLES)
def test_names_stay_text_and_simulation_is_marked(study, names, name):
    table = made(name, study)
    html = MarkdownIt().enable("table").render(table.to_markdown())
    assert all(f">{escape(text)}</td>" in html for text in names)
    assert html.count("<td") == len(table.rows) * len(table.header)
    assert "<script>" not in html + table._repr_html_()
    sheet = pd.read_csv(io.StringIO(table.to_csv()))
    assert "'=x" in sheet.to_numpy() and "=x" not in sheet.to_numpy()
    assert sheet["simulated"].all()
    assert all("(simulated data)" in text for text in (html, table.to_latex(), repr(table)))


def test_coefficients_are_the_summarys(study):
    expected = study.summary().query("method == 'wls-video' and quantity != 'alpha'")
    table = bl.tables.coefficients(study, "wls-video")
    np.testing.assert_array_equal(table.data["estimate"], expected["estimate"])
    a = expected.query("config == '=x' and quantity == 'a'").iloc[0]
    shown = table.to_frame().set_index("Configuration")
    assert shown.loc["=x", "a"].startswith(f"{a['estimate']:.2f}* ({a['lower']:.2f} to {a['upper']:.2f})")
    assert set(shown.loc["silent"]) == {"n/a"}
    assert any("silent: not estimable" in note for note in table.notes)


def test_without_ids_the_table_falls_back_on_the_cell_bootstrap(shaped):
    table = bl.tables.coefficients(shaped("no ids"))
    assert set(table.data["method"]) == {"wls-cell"}
    assert any("cell bootstrap" in note for note in table.notes)


def test_the_papers_test_withholds_nothing(shaped):
    rows = shaped("one").results.table
    study = bl.wls(rows.assign(correct=np.random.default_rng(0).integers(2, size=len(rows))))
    (row,) = bl.tables.interpretability(study).rows
    assert row[3].text == "does not pass"
    assert " to " in row[-1].interval


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("packages", ["booktabs,longtable", "booktabs,longtable,graphicx"])
def test_latex_compiles(study, tmp_path, packages):
    tables = [made(name, study) for name in TABLES]
    tables.append(bl.tables.Table(tables[0].header, tables[0].rows * 11))
    for place, table in enumerate(tables):
        width = ["page", "column", "8cm", r"0.8\linewidth"][place % 4] if len(table.rows) <= 40 else "page"
        table.save(tmp_path / f"t{place}.tex", label=f"tab:t_{place}", width=width)
    inputs = "".join(rf"\input{{t{place}}}\clearpage" for place in range(len(tables)))
    text = latex(paragraph(study) + "".join(map(chr, range(0x250))))
    source = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    source += rf"{inputs} {text}\end{{document}}"
    (tmp_path / "main.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "main.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert r"\begin{longtable}" in tables[-1].to_latex()


def test_latex_escapes():
    assert latex("Qwen_2.5 <b>&$") == r"Qwen\_2.5 \textless{}b\textgreater{}\&\$"
    assert latex("[é]--α") == r"{[}\'{e}{]}-{}-$\alpha$"


def test_saving_follows_the_suffix(shaped, tmp_path):
    table = bl.tables.ablations(shaped("one"))
    assert table.save(tmp_path / "t.md").read_text(encoding="utf-8") == table.to_markdown()
    assert pd.read_csv(table.save(tmp_path / "t.csv"))["r2"][0] == pytest.approx(
        shaped("one").paper()["r2"][0]
    )
    with pytest.raises(bl.InputError, match=r"\.csv, \.md, \.tex"):
        table.save(tmp_path / "t.docx")


def test_latex_takes_a_caption_a_label_and_a_width(shaped):
    table = bl.tables.overview(shaped("one"))
    source = table.to_latex("95% of α", "tab:a", "column")
    assert r"\caption{95\% of $\alpha$}\label{tab:a}" in source
    assert r"\begin{table}" in source and r"\begin{table*}" in table.to_latex()
    assert r"\width>8cm" in table.to_latex(width="8cm")
    assert "from resampling videos" in source
    gain = table.rows[0][3]
    assert f"& {gain.text} &" in source and f"& ({gain.interval}) &" in source  # stacked, to fit
    for options in ({"label": "a}b"}, {"width": "wide"}, {"width": 0.5}, {"width": "0cm"}):
        with pytest.raises(bl.InputError, match=next(iter(options))):
            table.to_latex(**options)
    with pytest.raises(bl.InputError, match="takes no caption"):
        table.save("never.csv", caption="Gains")


@pytest.mark.parametrize("shape", ["many", "by task"])
def test_comparisons_put_the_greater_side_first(shaped, shape):
    study = shaped(shape)
    table = bl.tables.comparisons(study).data
    assert (table.query("quantity == 'gap'")["estimate"] >= 0).all()
    assert len(table) == len(study.pairs().query("method == 'wls-video'"))
    for a, b in table[["a", "b"]].drop_duplicates().to_numpy()[-6:]:
        expected = study.compare(a, b).query("method == 'wls-video'")
        numbers = ["estimate", "lower", "upper", "p_greater"]
        np.testing.assert_allclose(table[(table["a"] == a) & (table["b"] == b)][numbers], expected[numbers])


def test_the_leaderboard_has_a_column_for_each_benchmark_and_the_best_in_bold(shaped):
    study = shaped("benchmarks")
    table = bl.tables.leaderboard(study, frames=16, baseline="slow")
    means = 100 * study.results.table.query("budget == 16").pivot_table("correct", "model", "benchmark")
    means["mean"] = means.mean(axis=1)
    assert table.header == ["Configuration", "one", "two", "mean", "Rank", "Gap to slow"]
    shown = table.to_frame().set_index("Configuration")
    np.testing.assert_allclose(shown[list(means)].astype(float), means, atol=0.051)
    assert float(table.rows[0][-1].text) == pytest.approx(-means["mean"].diff().iloc[1], abs=0.051)
    assert [[cell.strong for cell in row[1:4]] for row in table.rows] == [[True] * 3, [False, True, False]]
    best = table.rows[0][1].text
    assert rf"\textbf{{{best}}}" in table.to_latex() and f"**{best}**" in table.to_markdown()


def test_savings_have_a_row_for_each_benchmark_and_their_mean(answers):
    rows = answers({"base": bl.Logit()}, videos=20, budgets=(8, 16, 32))
    both = pd.concat([rows, rows.assign(model="ours", frames=rows["frames"] // 2)])
    table = bl.tables.savings(
        bl.wls(pd.concat([both.assign(benchmark=name) for name in "xy"])), "ours", "base"
    )
    assert [[str(cell) for cell in row] for row in table.rows] == [
        ["ours", name, "2.0 (2.0 to 2.0)"] for name in ("x", "y", "mean")
    ]
