import subprocess
import sys
from dataclasses import replace
from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import cycler, rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from matplotlib.text import Text

import bayeslaw as bl
from bayeslaw.report.exhibits import exhibit
from bayeslaw.report.plots import axis, labels, style, svg
from bayeslaw.simulation import designs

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


def assert_legible(figure, texts=None):
    texts = texts or written(figure)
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


def test_the_law_is_drawn_with_the_answers_and_shades_budgets_that_were_set_aside(study):
    ax = Figure().subplots()
    assert bl.plots.accuracy(study, "=x", source="law", ax=ax) is ax
    points = next(line for line in ax.lines if line.get_linestyle() == "None")
    expected = study["=x"].answers.groupby("budget")["correct"].mean()
    np.testing.assert_allclose(points.get_xydata(), np.column_stack([expected.index, expected]))
    assert same_color(points.get_color(), f"C{study.configs.index('=x')}")
    below, above = ax.patches
    assert (below.get_x() + below.get_width(), above.get_x()) == pytest.approx((0.05, 0.75))
    assert "Simulated data" in [text.get_text() for text in ax.texts]


def test_the_curve_passes_through_the_answers(shaped):
    ax = bl.plots.accuracy(shaped("hump"), "peaked", ax=Figure())
    expected = shaped("hump")["peaked"].answers.groupby("budget")["correct"].mean()
    for line in ax.lines:
        np.testing.assert_allclose(line.get_xydata(), np.column_stack([expected.index, expected]))
    assert len(ax.lines) == 2 and not ax.patches


def test_by_distance_the_lines_follow_their_points_where_length_goes_with_distance():
    random = np.random.default_rng(0)
    length = np.exp(random.uniform(3, 8, 3000))
    videos = pd.DataFrame({"model": "A", "video": range(3000), "question": 0, "length": length})
    videos["distance"] = length * random.uniform(0.1, 1, 3000)
    correct = random.binomial(1, 1 / (1 + np.exp(0.5 * (np.log(length) - 5.5))))
    study = bl.wls(pd.concat(videos.assign(frames=frames, correct=correct) for frames in (8, 16)))
    for ax in bl.plots.accuracy_by_distance(study, ax=Figure()):
        line, points = ax.lines
        np.testing.assert_allclose(line.get_ydata(), points.get_ydata(), atol=0.05)


def test_each_benchmark_gets_a_panel(shaped):
    figure = drawn(bl.plots.accuracy, shaped("benchmarks"))
    assert [ax.get_title("left") for ax in figure.axes] == ["one", "two"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["peaked", "slow"]


def test_subgroups_draw_pooled_beside_separate(shaped):
    study = shaped("by task")
    figure = drawn(bl.plots.subgroups, study, "task", "B")
    expected = study.subgroups("task", "B")
    pooled, separate = (line.get_xdata().reshape(-1, 4)[:, :3] for line in figure.axes[0].lines[1:])
    np.testing.assert_allclose(pooled, expected[["lower", "estimate", "upper"]])
    np.testing.assert_allclose(separate, expected[["separate_lower", "separate", "separate_upper"]])
    assert {"count", "order", "partly pooled"} <= set(assert_legible(figure))


def test_alpha_follows_the_summary_out_to_a_distance_that_was_asked_for(study):
    ax = bl.plots.alpha(study, "=x", [1], ax=Figure())
    x, y = ax.lines[1].get_data()  # after the line at zero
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
        assert ("answer is wrong" in " ".join(said.split()), ax.has_data()) == (
            config == "silent",
            config != "silent",
        )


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


@pytest.fixture(scope="module")
def four():
    names = ["InternVL3.5-8B", "LLaVA-NeXT-Video-7B", "Qwen2.5-VL-7B", "Qwen3-VL-8B"]
    return simulated(names)


def simulated(names):
    processes = {name: bl.Logit(a=0.5 + 2 * k / len(names)) for k, name in enumerate(names)}
    return bl.wls(bl.simulate(processes, designs.river(14), budgets=[0.05, 0.1, 0.3, 0.75]).results)


COLUMN = {
    "accuracy": (1, []),
    "alpha": (1, []),
    "forest": (1, [300]),
    "accuracy_by_distance": (1, [300]),
    "pairs": (1, []),
    "ranks": (1, []),
    "contrast": (2, ["Qwen3-VL-8B", "InternVL3.5-8B"]),
    "cross_validation": (1, ["Qwen3-VL-8B"]),
}


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("name", COLUMN)
def test_at_a_columns_width_nothing_is_covered_or_cut_off(four, name, layout):
    panels, arguments = COLUMN[name]
    figure = Figure((3.25, 2.3), layout=layout)
    getattr(bl.plots, name)(four, *arguments, ax=figure.subplots(1, panels))
    assert "Simulated data" in assert_legible(figure)
    for legend in filter(None, (ax.get_legend() for ax in figure.axes)):
        assert not any(legend.get_window_extent().overlaps(ax.bbox) for ax in figure.axes)
    assert all(ax.bbox.height > 0.3 * figure.bbox.height for ax in figure.axes)


def test_the_callers_style_is_followed(four):
    colours = ["#111111", "#ff0000", "#00ff00", "#0000ff"]
    sizes = {"axes.labelsize": 7, "xtick.labelsize": 6, "legend.fontsize": 5.5}
    with rc_context({**sizes, "axes.prop_cycle": cycler(color=colours)}):
        ax = bl.plots.alpha(four, ax=Figure((3.25, 2.3)))
        texts = ax.xaxis.label, ax.get_xticklabels()[0], ax.get_legend().texts[0]
    assert [text.get_size() for text in texts] == list(sizes.values())
    assert [handle.get_color() for handle in ax.get_legend().get_lines()] == colours
    assert ax.spines["top"].get_visible()
    assert ax.figure.get_size_inches().tolist() == [3.25, 2.3]


def test_a_later_title_gets_room_and_the_callers_own_margins_stay(four):
    figure = Figure((3.25, 2.3))
    bl.plots.accuracy(four, ax=figure.subplots()).set_title("Mine")
    figure.draw_without_rendering()
    assert figure.axes[0].title.get_window_extent().y1 <= figure.bbox.y1
    figure.subplots_adjust(left=0.4)
    figure.draw_without_rendering()
    assert figure.subplotpars.left == 0.4


def test_long_names_keep_the_part_where_they_differ():
    names = [f"{'org/model-' * 6}lr{rate}{'-checkpoint' * 6}" for rate in ("1e-4", "3e-4", "3e-5")]
    found = labels.distinct(names, 20, 1)
    assert all(rate in text for rate, text in zip(("1e-4", "3e-4", "3e-5"), found, strict=True))
    assert max(map(len, found)) <= 20
    random = np.random.default_rng(0)
    for _ in range(200):
        names = list({"".join(random.choice(["a", "b", " "], 60, p=[0.96, 0.02, 0.02])) for _ in range(6)})
        assert len(set(labels.distinct(names, random.integers(4, 30), random.integers(1, 4)))) == len(names)


def test_the_greater_side_goes_on_top_of_the_ratio(four):
    least, most = "InternVL3.5-8B", "Qwen3-VL-8B"
    figures = [drawn(bl.plots.contrast, four, *pair) for pair in ((least, most), (most, least))]
    for figure in figures:
        assert f"A: {most}\nB: {least}" in [text.get_text() for text in figure.legends[0].texts]
    np.testing.assert_array_equal(*(figure.axes[1].lines[0].get_ydata() for figure in figures))


def test_axes_name_the_budgets_unit(shaped):
    study = shaped("one")
    fit = study["A"]
    tokens = replace(fit, sample=replace(fit.sample, form=replace(fit.form, unit="tokens")))
    assert (labels.budget([tokens]), labels.alpha([tokens])) == (
        "Budget (tokens)",
        "α, log-odds per 10× tokens",
    )
    assert (labels.budget([tokens, fit]), labels.alpha([tokens, fit])) == (
        "Budget",
        "α, log-odds per 10× budget",
    )


@pytest.mark.slow
def test_matrices_stop_growing_past_twenty():
    study = simulated([f"m{k:02}" for k in range(23)])
    assert len(bl.plots.pairs(study, ax=Figure()).get_yticks()) == 20
    ax = bl.plots.ranks(study, ax=Figure())
    assert not ax.texts
    np.testing.assert_allclose(ax.lines[0].get_xdata(), study.ranks()["mean_rank"], atol=2.5)


@pytest.mark.parametrize("name", WHOLE_STUDY)
def test_the_reports_svg_is_legible_and_keeps_names_as_text(study, name, monkeypatch):
    boxes, figures, draw = [], [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            boxes.append((text.get_text(), text.get_window_extent(renderer).frozen()))
            figures.append(text.figure)
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", record)
    source = exhibit("", "", lambda ax: getattr(bl.plots, name)(study, ax=ax)).svg
    assert_legible(figures[0], boxes)
    texts = list(ElementTree.fromstring(source).itertext())
    assert "Simulated data" in texts
    assert any("Qwen_2.5 <b>&$" in text for text in texts)


def test_the_svgs_ticks_are_where_matplotlib_puts_them(four):
    ax = bl.plots.accuracy(four, ax=Figure())
    root = ElementTree.fromstring(svg.svg(ax.figure))
    places = {text.text: text.attrib for text in root.findall(".//{*}text")}
    x, y = ax.transData.transform((0.3, 0.4))
    assert float(places["0.3"]["x"]) == pytest.approx(x, abs=0.02)
    assert ax.figure.bbox.height - float(places["40%"]["y"]) == pytest.approx(y, abs=4)


def test_large_budgets_keep_every_digit():
    ax = Figure().subplots()
    axis.log_axis(ax, 900, 20000, 9, [1024, 4096, 16384])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["1024", "4096", "16384"]


def test_a_narrow_axis_still_shows_its_scale():
    ax = Figure().subplots()
    axis.log_axis(ax, 140, 9000, 3)
    assert ax.get_xticks().tolist() == [300, 1000]  # 3000 would touch 1000


def test_a_grid_of_panels_fits_a_column(study):
    assert_legible(bl.plots.predictive(study, ax=Figure((3.25, 2.3)))[0].figure)


def test_no_argument_is_ignored(study, shaped):
    with pytest.raises(bl.InputError, match="one positive number"):
        bl.plots.pairs(study, [100, 200])
    with pytest.raises(bl.InputError, match="leave out distances"):
        bl.plots.forest(study, 300, of="e")
    with pytest.raises(bl.InputError, match="several strategies are"):
        bl.plots.strategies(shaped("many"), ["Qwen3-VL-1B", "absent"])
    with pytest.raises(bl.InputError, match="matplotlib axes"):
        bl.plots.accuracy(study, ax="left")
    with pytest.raises(bl.InputError, match="already has axes"):
        bl.plots.accuracy(study, ax=Figure().subplots().figure)
