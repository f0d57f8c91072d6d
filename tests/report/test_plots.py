import subprocess
import sys
from functools import partial
from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import cycler, rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

import bayeslaw as bl
from bayeslaw.report.plots.canvas import svg
from bayeslaw.simulation import designs

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from font")

WHOLE_STUDY = ["accuracy", "accuracy_by_distance", "alpha", "forest", "pairs", "ranks", "leaderboard"]
WHOLE_STUDY += ["predicted", "predictive", "cross_validation"]


def drawn(function, *arguments, **options):
    figure = Figure()
    function(*arguments, ax=figure, **options)
    return figure


def written(figure):
    """Each piece of text that a draw puts on the figure, with its box."""
    boxes, renderer, draw = {}, FigureCanvasAgg(figure).get_renderer(), Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            boxes[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw(renderer)
    return [(text.get_text(), box) for text, box in boxes.items()]


def assert_legible(figure):
    """No text meets another or leaves the page, and no legend covers a panel. Returns the texts."""
    texts = written(figure)
    assert [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.padded(-1).overlaps(other)] == []
    page = figure.bbox.padded(1)
    assert [text for text, box in texts if not (page.contains(*box.min) and page.contains(*box.max))] == []
    for legend, ax in product(figure.findobj(Legend), figure.axes):
        assert not legend.get_window_extent().overlaps(ax.bbox)
    return [text for text, _ in texts]


def legend_of(figure):
    (legend,) = figure.findobj(Legend)
    return [text.get_text() for text in legend.texts]


def titles(figure):
    return [ax.get_title("left") for ax in figure.axes]


def names_down(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def shows(ax, x, y, within=1e-9):
    """Whether some line of the panel has a point at each (x, y)."""
    points = np.concatenate([line.get_xydata() for line in ax.lines])
    wanted = np.column_stack(np.broadcast_arrays(x, y))
    return np.isclose(wanted[:, None], points, rtol=1e-9, atol=within).all(axis=2).any(axis=1).all()


def in_row(ax, row):
    """The values that are drawn in one row of a list."""
    x, y = np.concatenate([line.get_xydata() for line in ax.lines if len(line.get_xydata()) > 2]).T
    return np.sort(x[(np.abs(y - row) < 0.5) & ~np.isnan(x)])


def longest_line(ax):
    return max((line.get_xydata() for line in ax.lines if line.get_transform() == ax.transData), key=len).T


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


def test_no_two_of_many_configurations_look_alike_without_colour(shaped):
    lines = bl.plots.accuracy(shaped("many"), ax=Figure().subplots()).get_legend().get_lines()
    assert len({line.get_marker() for line in lines}) == len(shaped("many"))


def test_the_law_is_drawn_with_the_answers_and_shades_budgets_that_were_set_aside(study):
    ax = Figure().subplots()
    assert bl.plots.accuracy(study, "=x", source="law", ax=ax) is ax
    means = study["=x"].answers.groupby("budget")["correct"].mean()
    assert shows(ax, means.index, means)
    x, y = longest_line(ax)
    np.testing.assert_allclose(y, study.accuracy("=x", budget=x, source="law", method="trusted")["estimate"])
    edges = {round(edge, 9) for box in ax.patches for edge in (box.get_x(), box.get_x() + box.get_width())}
    assert {0.05, 0.75} < edges
    assert "Simulated data" in [text.get_text() for text in ax.texts]


def test_the_curve_passes_through_the_answers(shaped):
    ax = bl.plots.accuracy(shaped("hump"), "peaked", ax=Figure())
    means = shaped("hump")["peaked"].answers.groupby("budget")["correct"].mean()
    assert ax.lines and not ax.patches
    for line in ax.lines:
        np.testing.assert_allclose(line.get_xydata(), np.column_stack([means.index, means]))


def test_by_distance_the_lines_follow_their_points_where_length_goes_with_distance():
    random = np.random.default_rng(0)
    length = np.exp(random.uniform(3, 8, 3000))
    videos = pd.DataFrame({"model": "A", "video": range(3000), "question": 0, "length": length})
    videos["distance"] = length * random.uniform(0.1, 1, 3000)
    correct = random.binomial(1, 1 / (1 + np.exp(0.5 * (np.log(length) - 5.5))))
    study = bl.wls(pd.concat(videos.assign(frames=frames, correct=correct) for frames in (8, 16)))
    for ax in bl.plots.accuracy_by_distance(study, ax=Figure()):
        assert np.ptp([line.get_ydata() for line in ax.lines], axis=0).max() < 0.05


@pytest.fixture(scope="module")
def search():
    """Simulated. 30 equal settings at two budgets, each on its own third of the questions."""
    random = np.random.default_rng(0)
    questions = pd.DataFrame({"video": range(300), "question": "q", "chance": random.beta(0.5, 0.5, 300)})
    table = pd.concat(
        questions.sample(100, random_state=random).assign(model=f"setting-{k:02}", frames=frames)
        for k, frames in product(range(30), (8, 16))
    )
    return bl.wls(table.assign(correct=random.binomial(1, table["chance"])).drop(columns="chance"))


def test_with_holes_the_plain_mean_is_shown_too_with_the_reason(search, shaped):
    means = search["setting-00"].answers.groupby("budget")["correct"].mean()
    estimates = search.accuracy("setting-00")["estimate"].to_numpy()
    assert np.abs(estimates - means).min() > 0.001
    ax = bl.plots.accuracy(search, "setting-00", ax=Figure())
    assert shows(ax, means.index, means) and shows(ax, means.index, estimates)
    assert "plain mean" in legend_of(ax.figure)
    assert any("different questions" in text for text in assert_legible(ax.figure))
    assert "plain mean" not in legend_of(drawn(bl.plots.accuracy, shaped("hump")))


def test_dots_get_a_list_and_no_panel_each(search, shaped):
    for study in (search, shaped("one budget")):
        ax, table = bl.plots.accuracy(study, ax=Figure()), study.accuracy()
        best = table.groupby("config")["estimate"].max()
        assert best[names_down(ax)].is_monotonic_decreasing and len(names_down(ax)) == len(study)
        for row, name in enumerate(names_down(ax)):
            assert set(table[table["config"] == name]["upper"]) <= set(in_row(ax, row))
        assert_legible(ax.figure)


def test_one_budget_shows_the_effect_of_distance(shaped):
    study = shaped("one budget")
    ax = bl.plots.accuracy_by_distance(study, [33, 333], "A", ax=Figure())
    assert ax.get_xlabel() == "Distance, D (s)"
    assert shows(ax, [33, 333], study.accuracy("A", distance=[33, 333])["estimate"], within=0.02)


def test_the_leaderboard_shows_gaps_in_points_or_else_accuracies(search):
    table = search.leaderboard(frames=16, baseline="setting-00")
    gaps = bl.plots.leaderboard(search, frames=16, baseline="setting-00", ax=Figure())
    scores = bl.plots.leaderboard(search, frames=16, ax=Figure())
    assert names_down(gaps) == names_down(scores) == table["config"].tolist()
    assert gaps.get_xlabel() == "Gap to setting-00 at 16 frames (points)"
    means = search.results.table.query("budget == 16").groupby("config")["correct"].mean()
    for row, result in table.iterrows():
        assert shows(gaps, 100 * result[["gap_lower", "gap", "gap_upper"]].to_numpy(float), row)
        assert shows(gaps, 100 * (means[result["config"]] - means["setting-00"]), row)
        assert shows(scores, result[["lower", "estimate", "upper"]].to_numpy(float), row)
    assert "gap between plain means" in legend_of(gaps.figure)
    assert "plain mean" in set(legend_of(scores.figure)) - set(legend_of(gaps.figure))
    leader = table["expected_gap"].idxmax()
    assert shows(gaps, 100 * table["expected_gap"][leader], leader)
    assert_legible(gaps.figure)


def test_the_leaderboards_benchmarks_and_their_mean_share_a_scale(shaped):
    figure = drawn(bl.plots.leaderboard, shaped("benchmarks"), frames=32, baseline="slow")
    assert titles(figure) == ["mean", "one", "two"]
    assert any("Gap to slow at 32 frames" in text for text, _ in written(figure))
    assert len({ax.get_xlim() for ax in figure.axes}) == 1
    assert_legible(figure)


def test_a_baseline_that_stands_at_another_budget_says_so(shaped):
    table = shaped("hump").results.table.rename(columns={"budget": "frames"})
    table = table.query("model == 'peaked' or frames == 64")[
        ["model", "video", "question", "frames", "correct"]
    ]
    ax = bl.plots.leaderboard(bl.wls(table), frames=16, baseline="slow", ax=Figure())
    assert ax.get_xlabel() == "Gap to slow (64 frames) at 16 frames (points)"


def test_what_has_no_rival_on_a_benchmark_is_not_said_to_have_no_value(shaped):
    table = shaped("benchmarks").results.table.drop(columns="config")
    alone = table.query("model == 'peaked' or benchmark == 'one'")
    single = table.query("model == 'slow' and benchmark == 'two' and budget == 8").assign(model="single")
    study = bl.wls(pd.concat([alone, single]))
    gaps, ranks = drawn(bl.plots.leaderboard, study, frames=32, baseline="slow"), drawn(bl.plots.ranks, study)
    assert titles(gaps) == ["one"]
    for figure, said in ((gaps, "No gap at 32 frames: peaked"), (ranks, "Not ranked: peaked [two]")):
        assert any(said in text.replace("\n", " ") for text in assert_legible(figure))


def test_graded_studies_say_score(shaped):
    table = shaped("hump").results.table.eval("frames = budget")[
        ["model", "video", "question", "frames", "correct"]
    ]
    study = bl.wls(table.assign(correct=0.2 + 0.5 * table["correct"]))
    assert bl.plots.accuracy(study, ax=Figure()).get_ylabel() == "Score"
    assert bl.plots.leaderboard(study, frames=16, ax=Figure()).get_xlabel() == "Score at 16 frames"


def test_each_interval_is_named_for_its_method(study, shaped):
    assert not any("video" in text for text, _ in written(drawn(bl.plots.accuracy, shaped("no ids"))))
    assert any("95% intervals (clustered" in text for text, _ in written(drawn(bl.plots.accuracy, study)))
    assert any("95% intervals (hierarchical)" in text for text, _ in written(drawn(bl.plots.alpha, study)))
    assert any("posterior" in label for label in legend_of(drawn(bl.plots.forest, study)))


def test_each_benchmark_gets_a_panel(shaped):
    figure = drawn(bl.plots.accuracy, shaped("benchmarks"))
    assert (titles(figure), legend_of(figure)) == (["one", "two"], ["peaked", "slow"])


def test_each_unit_gets_a_panel_with_no_title(shaped):
    figure = drawn(bl.plots.accuracy, shaped("disjoint"))
    assert [ax.get_xlabel() for ax in figure.axes] == ["Share of frames, B", "Frames"]
    assert titles(figure) == ["", ""]


@pytest.fixture(scope="module")
def benchmarks():
    """Simulated. The steeper model differs between two benchmarks, of which one is called "mean"."""
    tables = []
    for benchmark, slopes in {"mean": (2.5, 0.2), "other": (0.2, 2.5)}.items():
        processes = {name: bl.Logit(a=a) for name, a in zip("AB", slopes, strict=True)}
        table = bl.simulate(processes, designs.river(30), budgets=[0.05, 0.2, 0.75]).results.table
        tables.append(table.drop(columns=["config", "unit"]).assign(benchmark=benchmark))
    return bl.wls(pd.concat(tables))


@pytest.mark.parametrize("name", [name for name in WHOLE_STUDY if name != "predictive"])
def test_a_benchmark_may_be_called_mean(benchmarks, name):
    assert any("mean" in text for text in assert_legible(drawn(getattr(bl.plots, name), benchmarks)))


def test_ranks_stay_within_each_benchmark(benchmarks):
    figure = drawn(bl.plots.ranks, benchmarks)
    assert [title.split(":")[0] for title in titles(figure)] == ["mean", "other"]
    assert [names_down(ax) for ax in figure.axes] == [["A", "B"], ["B", "A"]]


def test_contrast_takes_plain_names_and_follows_compare_on_each_benchmark(benchmarks):
    figure = drawn(bl.plots.contrast, benchmarks, "A", "B")
    a, b = (text[3:] for text in legend_of(figure) if text[:3] in ("A: ", "B: "))
    panels = dict(zip(titles(figure), figure.axes, strict=True))
    for benchmark in ("mean", "other"):
        x, y = longest_line(panels[f"{benchmark}: Gap in α, A − B"])
        table = benchmarks.compare(f"{a} [{benchmark}]", f"{b} [{benchmark}]", x, method="trusted")
        np.testing.assert_allclose(y, table.query("quantity == 'gap'")["estimate"])
    assert_legible(figure)


def test_an_infinite_ratio_has_no_line():
    """Simulated. Both α fall below zero, so the ratio runs off to infinity and comes back."""
    processes = {"A": bl.Logit(a=5, e=-1.6), "B": bl.Logit(a=3, e=-1.6)}
    study = bl.wls(bl.simulate(processes, designs.river(60), budgets=[0.05, 0.2, 0.75]).results)
    x, y = max(
        (line.get_xydata() for line in bl.plots.contrast(study, "A", "B", ax=Figure())[0].lines), key=len
    ).T
    ratios = study.compare("A", "B", x, method="trusted").query("quantity == 'ratio'")["estimate"]
    assert np.isinf(ratios).any()
    np.testing.assert_allclose(y, ratios)


def test_subgroups_draw_pooled_beside_separate(shaped):
    ax = bl.plots.subgroups(shaped("by task"), "task", "B", ax=Figure())
    table = shaped("by task").subgroups("task", "B").set_index("task")
    columns = ["lower", "estimate", "upper", "separate_lower", "separate", "separate_upper"]
    assert names_down(ax) == ["count", "order"]
    for row, task in enumerate(names_down(ax)):
        np.testing.assert_allclose(in_row(ax, row), sorted(table.loc[task, columns]))
    assert "partly pooled" in assert_legible(ax.figure)


def test_alpha_follows_the_summary_out_to_a_distance_that_was_asked_for(study):
    ax = bl.plots.alpha(study, "=x", [1], ax=Figure())
    x, y = longest_line(ax)
    expected = study.summary(x, config="=x", method="hierarchical").query("quantity == 'alpha'")
    np.testing.assert_allclose(y, expected["estimate"])
    assert x.min() < 1
    assert study["=x"].form.ranges["distance"][0] in [box.get_x() + box.get_width() for box in ax.patches]


def test_forest_draws_each_methods_interval(study):
    ax = bl.plots.forest(study, 300, "=x", ax=Figure())
    expected = study.summary(300, config="=x").query("quantity == 'alpha'")
    np.testing.assert_allclose(in_row(ax, 0), np.sort(expected[["lower", "estimate", "upper"]], axis=None))
    assert len(legend_of(ax.figure)) == len(expected)


def test_the_matrix_reads_row_minus_column(shaped):
    study = shaped("no distances")
    gap = study.compare("A", "B").query("quantity == 'gap'")["estimate"].iloc[-1]
    cells = {text.get_position(): text.get_text() for text in bl.plots.pairs(study, ax=Figure()).texts}
    assert cells[1, 0].startswith(f"{gap:.2f}\n")
    assert cells[0, 1].startswith(f"−{gap:.2f}\n")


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
    for ax, (_, panel) in zip(figure.axes, table.groupby(["setting", "process"], sort=False), strict=True):
        for row, quantity in enumerate(quantities):
            assert set(panel[panel["quantity"] == quantity]["coverage"]) < set(in_row(ax, row))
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
    with rc_context({"font.size": 7}):
        figure = Figure((3.25, 2.3), layout=layout)
        getattr(bl.plots, name)(four, *arguments, ax=figure.subplots(1, panels))
        assert "Simulated data" in assert_legible(figure)
    assert all(ax.bbox.height > 0.3 * figure.bbox.height for ax in figure.axes)


def test_the_callers_style_is_followed(four):
    colours = ["#111111", "#ff0000", "#00ff00", "#0000ff"]
    sizes = {"axes.labelsize": 7, "xtick.labelsize": 6, "legend.fontsize": 5.5}
    with rc_context({**sizes, "axes.prop_cycle": cycler(color=colours)}):
        ax = bl.plots.alpha(four, ax=Figure((3.25, 2.3)))
        texts = [ax.xaxis.label], ax.get_xticklabels(), ax.get_legend().texts
    assert [{text.get_size() for text in kind} for kind in texts] == [{size} for size in sizes.values()]
    assert [handle.get_color() for handle in ax.get_legend().get_lines()] == colours
    assert ax.spines["top"].get_visible()
    assert ax.figure.get_size_inches().tolist() == [3.25, 2.3]


def test_a_later_title_gets_room_and_the_callers_own_margins_stay(four):
    figure = Figure((3.25, 2.3))
    bl.plots.accuracy(four, ax=figure.subplots()).set_title("Mine")
    figure.draw_without_rendering()
    assert figure.axes[0].title.get_window_extent().y1 <= figure.bbox.y1
    figure = Figure((3.25, 2.3))
    figure.subplots_adjust(left=0.4)
    ax = bl.plots.accuracy(four, ax=figure.subplots())
    figure.draw_without_rendering()
    assert ax.get_position().x0 == 0.4


def test_long_names_keep_the_part_where_they_differ():
    rates = ("1e-4", "3e-4", "3e-5")
    study = simulated([f"{'org/model-' * 12}lr{rate}{'-checkpoint' * 12}" for rate in rates])
    ax = bl.plots.forest(study, 300, ax=Figure())
    assert all(rate in name.replace("\n", "") for rate, name in zip(rates, names_down(ax), strict=True))
    assert_legible(ax.figure)


def test_the_greater_side_goes_on_top_of_the_ratio(four):
    least, most = "InternVL3.5-8B", "Qwen3-VL-8B"
    for pair in ((least, most), (most, least)):
        ratio, _ = bl.plots.contrast(four, *pair, ax=Figure())
        assert {f"A: {most}", f"B: {least}"} <= set(legend_of(ratio.figure))
        assert np.nanmedian(longest_line(ratio)[1]) > 1


@pytest.mark.parametrize(
    ("unit", "budgets", "marks"),
    [
        ("tokens", [1024, 4096, 16384], ["1024", "4096", "16384"]),
        ("flops", [109_612_345_678_901, 438_449_382_715_604, 1.7538e15], ["110T", "438T", "1.75P"]),
        ("latency", [0.1096, 0.43841, 1.7537], ["0.11", "0.438", "1.75"]),
    ],
)
def test_any_unit_reads_well(shaped, unit, budgets, marks):
    table = shaped("hump").results.table.query("budget < 64")
    table = table[["model", "video", "question", "correct"]].assign(
        **{unit: table["budget"].map(dict(zip((8, 16, 32), budgets, strict=True)))}
    )
    ax = bl.plots.accuracy(bl.wls(bl.read(table, unit=unit)), ax=Figure())
    assert [label.get_text() for label in ax.get_xticklabels()] == marks
    assert ax.get_xlabel() == f"Budget ({unit})"


@pytest.mark.slow
def test_matrices_stop_growing_past_twenty():
    study = simulated([f"m{k:02}" for k in range(23)])
    assert len(bl.plots.pairs(study, ax=Figure()).get_yticks()) == 20
    ax, table = bl.plots.ranks(study, ax=Figure()), study.ranks()
    assert names_down(ax) == table["config"].tolist()
    np.testing.assert_allclose(
        [np.median(in_row(ax, row)) for row in range(23)], table["mean_rank"], atol=2.5
    )


@pytest.mark.parametrize("name", ["accuracy", "forest"])
def test_the_reports_svg_keeps_names_as_text_whatever_the_users_style(study, name):
    draw = partial(getattr(bl.plots, name), study)
    with rc_context({"font.size": 30, "axes.facecolor": "black"}):
        source = svg(draw)
    assert source == svg(draw)
    texts = list(ElementTree.fromstring(source).itertext())
    assert "Simulated data" in texts
    assert any("Qwen_2.5 <b>&$" in text for text in texts)


def test_a_sized_figure_is_filled_with_panels(study):
    with rc_context({"font.size": 7}):
        figure = Figure((6.75, 2.6))
        assert len(bl.plots.predictive(study, ax=figure)) == len(study)
        assert_legible(figure)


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
