import subprocess
import sys
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from matplotlib.text import Text

import bayeslaw as bl
from bayeslaw.report.plots import style

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from font")

WHOLE_STUDY = ["accuracy", "accuracy_by_distance", "alpha", "forest", "pairs", "ranks"]
WHOLE_STUDY += ["predicted", "predictive", "cross_validation"]


def drawn(function, *arguments, **options):
    figure = Figure()
    function(*arguments, ax=figure, **options)
    return figure


def written(figure):
    """Each piece of text that a draw puts on the figure, with its box."""
    found, renderer = {}, FigureCanvasAgg(figure).get_renderer()
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine("none")
    draw = Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            found[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw(renderer)
    return [(text.get_text(), box) for text, box in found.items()]


def assert_legible(figure):
    texts = written(figure)
    assert [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.padded(-1).overlaps(other)] == []
    page = figure.bbox.padded(1)
    assert [text for text, box in texts if not (page.contains(*box.min) and page.contains(*box.max))] == []
    return [text for text, _ in texts]


@pytest.mark.parametrize("name", WHOLE_STUDY)
def test_hostile_names_are_legible_and_simulation_is_marked(study, name):
    texts = assert_legible(drawn(getattr(bl.plots, name), study))
    assert "Simulated data" in texts
    assert any(r"Qwen_2.5 <b>&\$" in text for text in texts)
    assert any(text.startswith(r"_\$a^{b\$") for text in texts)


@pytest.mark.parametrize(
    ("name", "arguments"), [("alpha", []), ("pairs", []), ("strategies", []), ("family", ["Qwen3"])]
)
def test_many_configurations_are_legible(shaped, name, arguments):
    assert "Simulated data" not in assert_legible(drawn(getattr(bl.plots, name), shaped("many"), *arguments))


def test_no_two_of_many_configurations_look_alike_without_colour():
    assert len({(look.marker, look.line) for look in map(style.nth, range(19))}) >= 17
    assert len({(look.colour, look.marker) for look in map(style.nth, range(70))}) == 70


def test_accuracy_shows_the_answers_and_shades_budgets_that_were_set_aside(study):
    ax = Figure().subplots()
    assert bl.plots.accuracy(study, "=x", ax=ax) is ax
    points = next(line for line in ax.lines if line.get_linestyle() == "None")
    expected = study["=x"].answers.groupby("budget")["correct"].mean()
    np.testing.assert_allclose(points.get_xydata(), np.column_stack([expected.index, expected]))
    assert same_color(points.get_color(), style.look(study, "=x").colour)
    below, above = ax.patches
    assert (below.get_x() + below.get_width(), above.get_x()) == pytest.approx((0.05, 0.75))
    assert "Simulated data" in [text.get_text() for text in ax.texts]


def test_alpha_follows_the_summary_out_to_a_distance_that_was_asked_for(study):
    ax = bl.plots.alpha(study, "=x", [1], ax=Figure())
    x, y = max(ax.lines, key=lambda line: len(line.get_xdata())).get_data()
    expected = study.summary(x).query("config == '=x' and method == 'hierarchical' and quantity == 'alpha'")
    np.testing.assert_allclose(y, expected["estimate"])
    assert x.min() < 1
    assert ax.patches[0].get_x() + ax.patches[0].get_width() == study["=x"].form.ranges["distance"][0]


def test_forest_draws_each_methods_interval(study):
    ax = bl.plots.forest(study, 300, "=x", ax=Figure())
    expected = study.summary(300).query("config == '=x' and quantity == 'alpha'")
    found = [line.get_xdata() for line in ax.lines if len(line.get_xdata()) == 3]
    np.testing.assert_allclose(found, expected[["lower", "estimate", "upper"]])


def test_the_matrix_reads_row_minus_column(shaped):
    study = shaped("no distances")
    gap = study.compare("A", "B").query("quantity == 'gap'")["estimate"].iloc[-1]
    cells = {text.get_position(): text.get_text() for text in bl.plots.pairs(study, ax=Figure()).texts}
    assert cells[1, 0].startswith(f"{gap:.2f}\n")
    assert cells[0, 1].startswith(f"−{gap:.2f}\n")


def test_contrast_follows_compare(study, names):
    figure = drawn(bl.plots.contrast, study, *names[:2])
    x, y = figure.axes[1].lines[0].get_data()
    expected = study.compare(*names[:2], x).query("method == 'hierarchical' and quantity == 'gap'")
    np.testing.assert_allclose(y, expected["estimate"])
    assert_legible(figure)


@pytest.mark.parametrize("statistic", ["distance", "questions"])
def test_a_panel_with_nothing_to_draw_says_why(study, statistic):
    axes = bl.plots.predictive(study, statistic, new_videos=True, ax=Figure())
    for ax, config in zip(axes, study, strict=True):
        said = " ".join(text.get_text() for text in ax.texts)
        assert ("not estimable" in said, ax.has_data()) == (config == "silent", config != "silent")


def test_coverage_has_a_panel_for_each_setting_and_process():
    quantities = ["a", "e", "alpha", "gap", "ratio", "near-copy gap", "near-copy ratio"]
    rows = product(["91 videos", "20 videos"], ["logit", "memory"], ["wls-cell", "hierarchical"], quantities)
    table = pd.DataFrame(rows, columns=["setting", "process", "method", "quantity"])
    table = table.assign(coverage=np.linspace(0.3, 1, len(table)), se=0.02)
    figure = drawn(bl.plots.coverage, table)
    found = [line.get_xdata()[1] for ax in figure.axes for line in ax.lines if len(line.get_xdata()) == 3]
    np.testing.assert_allclose(found, table["coverage"])
    assert {"20 videos, memory", "Simulated data"} <= set(assert_legible(figure))
    with pytest.raises(bl.InputError, match="lacks se"):
        bl.plots.coverage(table.drop(columns="se"))


def test_refusals_say_why(study, shaped):
    with pytest.raises(bl.NotEstimableError, match="no distances"):
        bl.plots.alpha(shaped("no distances"))
    with pytest.raises(bl.NotEstimableError, match="two configurations"):
        bl.plots.pairs(shaped("one"))
    with pytest.raises(bl.InputError, match="3 panel"):
        bl.plots.forest(study, ax=Figure().subplots())
    with pytest.raises(bl.InputError, match="budget, distance, questions"):
        bl.plots.predictive(study, "cells")


def test_the_report_leaves_matplotlib_alone_and_a_figure_uses_pyplot(tmp_path):
    script = """
import sys, matplotlib
before = dict(dict.items(matplotlib.rcParams))
import bayeslaw as bl
study = bl.wls(bl.simulate(design="lvomnibench").results)
study.report("report.html")
assert dict(dict.items(matplotlib.rcParams)) == before
assert not {"matplotlib.pyplot", "pymc"} & set(sys.modules)
matplotlib.use("agg")
assert bl.plots.accuracy(study) is sys.modules["matplotlib.pyplot"].gca()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
