import re
import shutil
from base64 import b64decode
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayeslaw as bl
from bayeslaw.analysis import compare, firmness
from bayeslaw.core.check import Check
from bayeslaw.core.wording import with_interval
from bayeslaw.report import methods, terminal
from bayeslaw.report.methods import paragraph
from bayeslaw.simulation import designs

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def text_of(html):
    return " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", html)).split())


def words(path):
    return text_of(path.read_text(encoding="utf-8"))


def claims(study, tmp_path, **options):
    """Each finding of the study's report, with the words that support it."""
    html = study.report(tmp_path / "report.html", **options).read_text(encoding="utf-8")
    findings = re.findall(r'(?s)<p class="claim">(.*?)</p>(.*?)</li>', html)
    return {text_of(claim): text_of(support) for claim, support in findings}


def printed(study):
    return " ".join(repr(study).split())


def test_sections_come_in_order_and_simulation_is_marked_everywhere(report):
    html = report.read_text(encoding="utf-8")
    sections = ["decisions", "slopes", "comparisons", "checks", "paper", "audit", "methods"]
    assert re.findall(r'<section id="(\w+)"', html) == sections
    assert html.index("<b>Simulated data.</b>") < html.index("<h1>")
    figures = re.findall(r'<img src="data:[^,]*,([^"]*)"', html)
    assert len(figures) >= 3 and all(html.count(figure) == 1 for figure in figures)
    assert all("Simulated data" in "".join(ElementTree.fromstring(b64decode(f)).itertext()) for f in figures)
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(re.findall(r' id="([^"]+)"', html))
    assert report.stat().st_size < 5e6


def test_methods_hold_the_real_counts_and_settings(study):
    text, table = paragraph(study), study.results.table
    aside = (~table["budget"].between(0.03, 0.99)).sum()
    for part in [
        "All answers were simulated.",
        f"4 configurations: {len(table):,} answers to {table['question'].nunique()} questions on 14 videos",
        "Its interval is the answers' own, and uses no model: it is clustered by video",
        "“posterior” interval is the model's own credible interval",
        f"{max(fit.posterior.weight for fit in study.fits.values() if fit.posterior):.1%} of the weight",
        f"set aside {aside:,}",
        "No law could be estimated for silent",
        "Normal(0, 5)",
        "2 chains of 200 draws",
        f"bayeslaw {bl.__version__}",
        "a level and a slope in distance for each budget",
        "seed 0",
    ]:
        assert part in text


def test_a_check_shows_beside_what_it_bears_on_and_nowhere_else(shaped):
    study = shaped("by task")
    failed = Check("chance", "fail", "", pd.DataFrame(), ("alpha",), "accuracy is below chance")
    checks = {name: {"chance": failed} if name == "A [order]" else {} for name in study}
    study = replace(study, fits={name: replace(fit, checks=checks[name]) for name, fit in study.fits.items()})

    def marked(table):
        return [(row[0].text, k) for row in table.rows for k, cell in enumerate(row) if "‡" in str(cell)]

    assert marked(bl.tables.overview(study)) == [("A [order]", 4)]
    assert marked(bl.tables.comparisons(study)) == [("A [order]", 2)]
    assert marked(bl.tables.coefficients(study)) == marked(bl.tables.accuracy(study)) == []
    (said,) = [note for note in bl.tables.alpha(study).notes if "chance" in note]
    assert said == "‡ For A [order], accuracy is below chance."


def test_decisions_follow_the_answers(shaped, tmp_path):
    study = shaped("hump")
    said, scores = (
        claims(study, tmp_path),
        study.results.table.groupby(["config", "budget"])["correct"].mean(),
    )
    fall, lead, saving = list(said)[:3]
    assert fall == "peaked gets worse past 32 frames."
    assert f"loses {100 * (scores['peaked', 32] - scores['peaked', 64]):.1f} points (" in said[fall]
    assert lead == "peaked is the most accurate."
    assert f"by {100 * (scores['peaked', 32] - scores['slow', 64]):.1f} points" in said[lead]
    assert "peaked leads at 8, 16 and 32 frames." in said[lead]
    assert study.saving("peaked", "slow")["sentence"].item().startswith(saving)
    text = words(tmp_path / "report.html")
    assert re.search(r"peaked 32 frames .* slow 64 frames .* still gains at 64 frames", text)
    assert text.index("Give it") < text.index("How Well Can") < text.index("paper's method")
    assert "lain mean" not in text + printed(study)


def test_only_a_firm_finding_is_stated_as_fact():
    assert [firmness.direction(p) for p in (0.999, 0.98, 0.97, np.nan, 0.02)] == [1, 1, 0, 0, -1]
    assert [firmness.hedge(p) for p in (0.999, 0.99, 0.01, 0.001)] == ["", "probably ", "probably ", ""]


def test_the_law_and_its_pairs_follow_the_numbers(shaped, tmp_path):
    study = shaped("no distances")
    said = claims(study, tmp_path)
    assert any(claim.startswith("Along that line, more frames help A") for claim in said)
    assert "A probably gains more from frames than B." in said
    assert 0.975 < study.compare("A", "B", method="trusted")["p_greater"].iloc[0] <= 0.995
    flipped = bl.wls(study.results.table.query("model == 'A'").assign(correct=lambda t: 1 - t["correct"]))
    assert "Along that line, more frames hurt A." in claims(flipped, tmp_path)


def test_with_holes_the_winner_is_not_the_run_with_easy_questions(shaped, tmp_path):
    study = shaped("holes")
    plain = study.results.table.query("budget == 16").groupby("config")["correct"].agg(["mean", "size"])
    assert plain["mean"].idxmax() == "lucky"
    assert "good is the most accurate." in claims(study, tmp_path)
    beside = f"{100 * plain.at['lucky', 'mean']:.1f} on {plain.at['lucky', 'size']}"
    tables = [repr(table(study)) for table in (bl.tables.accuracy, bl.tables.leaderboard)]
    for text in (words(tmp_path / "report.html"), printed(study), *(" ".join(t.split()) for t in tables)):
        assert beside in text and "The runs had different questions" in text
        assert "For lucky, the run at 16 frames lacks questions that are harder" in text


def test_a_baseline_leads_the_report_and_the_terminal(shaped, tmp_path):
    study = shaped("hump")
    assert next(iter(claims(study, tmp_path, baseline="slow"))).endswith("beats slow at 64 frames.")
    study = bl.wls(study.results.table.query("budget < 64").assign(benchmark="Toy"))
    assert next(iter(claims(study, tmp_path, baseline="slow"))) == "peaked beats slow at 32 frames."
    assert words(tmp_path / "report.html").startswith("What beats slow on Toy")
    assert terminal.summary(study, baseline="peaked")[1].startswith("No configuration clearly beats peaked")
    with pytest.raises(bl.InputError, match="one of: peaked, slow"):
        study.report(tmp_path / "report.html", baseline="sloe")


def test_a_baseline_that_lacks_a_benchmark_is_met_where_it_was_run(shaped, tmp_path):
    table = shaped("benchmarks").results.table.drop(columns="config").query("budget < 64")
    base = table.query("model == 'slow' and benchmark == 'one'").assign(model="base")
    study = bl.wls(pd.concat([table, base]))
    assert "On one: peaked beats base at 32 frames." in claims(study, tmp_path, baseline="base")
    means = table.query("budget == 32 and benchmark == 'one'").groupby("model")["correct"].mean()
    gaps = bl.tables.leaderboard(study, baseline="base").to_frame().set_index("Configuration")
    assert gaps.loc["peaked", "Gap to base on one"].startswith(
        f"{100 * (means['peaked'] - means['slow']):.1f} ("
    )


def test_one_budget_gets_the_effect_of_distance_and_no_alpha(shaped, tmp_path):
    study = shaped("one budget")
    assert any(claim.startswith("Accuracy falls with distance") for claim in claims(study, tmp_path))
    for text in (words(tmp_path / "report.html"), printed(study)):
        assert "Accuracy (%) by distance" in text and not re.search(r"α|[Gg]ive it", text)


def test_a_comparison_on_fewer_budgets_names_them_in_its_row(shaped):
    study = bl.wls(shaped("hump").results.table.query("config == 'slow' or budget < 32"))
    assert bl.tables.comparisons(study).to_frame()["Only at"].tolist() == ["8 and 16 frames"]


def test_graded_answers_are_called_scores(shaped, tmp_path):
    table = shaped("hump").results.table
    study = bl.wls(table.assign(correct=0.1 + 0.8 * table["correct"]))
    for text in (words(study.report(tmp_path / "report.html")), printed(study)):
        assert "Score (%)" in text and not re.findall(r"(?i).{30}(?:accura|correct answer).{30}", text)


def test_an_effect_of_length_that_is_the_mix_of_tasks_is_not_stated(tmp_path):
    random, hard = np.random.default_rng(0), np.arange(600) % 2
    length = np.exp(5 + 2 * hard + random.normal(0, 0.5, 600))
    videos = pd.DataFrame({"model": "A", "video": range(600), "question": 0, "length": length})
    table = pd.concat(
        videos.assign(frames=frames, task=hard, correct=random.binomial(1, 0.8 - 0.4 * hard))
        for frames in (8, 16, 32)
    )
    assert "Accuracy falls with video length for A." in claims(bl.wls(table.drop(columns="task")), tmp_path)
    assert "Accuracy does not clearly change with video length within tasks." in claims(
        bl.wls(table), tmp_path
    )


def test_benchmarks_get_their_own_answers_and_a_mean(shaped, tmp_path):
    said = claims(shaped("benchmarks"), tmp_path)
    assert "The benchmarks disagree on what more frames buy for peaked and slow." in said
    assert "On average over the benchmarks: peaked is the most accurate." in said
    text = words(tmp_path / "report.html")
    assert re.search(
        r"peaked \[one\] 32 frames .* peaked \[two\] 64 frames .* peaked \[mean\] 32 frames", text
    )
    assert re.search(r"Who leads .* one peaked slow .* two peaked slow 0.0 .* mean peaked slow", text)


def test_configurations_on_different_benchmarks_have_no_winner(shaped, tmp_path):
    study = bl.wls(shaped("hump").results.table.assign(benchmark=lambda table: table["config"] + " set"))
    assert not any("accurate" in claim or "highest" in claim for claim in claims(study, tmp_path))
    assert "No two of peaked and slow share a benchmark" in words(tmp_path / "report.html")


def test_a_sweep_on_another_benchmark_than_the_baselines_gets_no_saving(shaped, tmp_path):
    table = shaped("hump").results.table.drop(columns="config")
    elsewhere = table.query("model == 'peaked'").assign(model="elsewhere", benchmark="two")
    study = bl.wls(
        pd.concat([table.assign(benchmark="one"), elsewhere])
        .drop(columns="unit")
        .rename(columns={"budget": "frames"})
    )
    text = words(study.report(tmp_path / "report.html", baseline="slow"))
    savings = text[text.index("Savings") : text.index("Above 1, it needs less than slow")]
    assert "peaked" in savings and "elsewhere" not in savings


def test_the_terminal_gives_a_configuration_that_was_only_run_blind_once(shaped):
    table = shaped("hump").results.table.query("config == 'slow' or budget == 8")
    study = bl.wls(
        table[["model", "video", "question", "correct"]].assign(
            frames=table["budget"].where(table["config"] == "slow", 0)
        )
    )
    assert printed(study).count(f"{table.query('config == "peaked"')['correct'].mean():.1%}") == 1


def test_a_blind_run_is_a_baseline(shaped):
    study = shaped("blind")
    score = study.results.blind.query("config == 'slow'")["correct"].mean()
    assert ["slow", "blind (no video)", f"{100 * score:.1f}"] in bl.tables.accuracy(
        study
    ).to_frame().values.tolist()
    ax = bl.plots.accuracy(study, "slow", ax=Figure())
    assert any(np.allclose(line.get_ydata(), score) for line in ax.lines)
    assert re.search(rf"slow +{100 * score:.1f} ", repr(study))


@pytest.mark.parametrize(
    ("unit", "saving"), [("tokens", "times fewer tokens"), ("compute", "times less compute")]
)
def test_the_budgets_unit_is_used_throughout(shaped, tmp_path, unit, saving):
    table = shaped("hump").results.table[["model", "video", "question", "correct", "budget"]]
    study = bl.wls(
        bl.read(table.assign(**{unit: table["budget"] * 1.96e13}).drop(columns="budget"), unit=unit)
    )
    path = study.report(tmp_path / "report.html")
    figures = re.findall(r'<img src="data:[^,]*,([^"]*)"', path.read_text(encoding="utf-8"))
    drawn = ["".join(ElementTree.fromstring(b64decode(figure)).itertext()) for figure in figures]
    assert saving in words(path)
    for text in (words(path), repr(study), *drawn):
        assert unit in text.lower() and not re.search(r"(?i)\bframe|\de\+\d|\d(,?\d{3}){3}", text)


def test_the_terminal_gives_accuracies_advice_and_the_alpha_that_was_asked_for(shaped):
    study = shaped("hump")
    scores = study["peaked"].answers.groupby("budget")["correct"].mean()
    assert f"peaked {' '.join(f'{100 * score:.1f}' for score in scores)} 32 gets worse" in " ".join(
        repr(study).split()
    )
    for floor in (None, 0.25):
        alpha = study.summary(floor=floor, method="trusted").query("quantity == 'alpha'").iloc[0]
        said = terminal.text(terminal.summary(study, floor=floor))
        assert with_interval(alpha) in said and ("above a floor of 25%" in said) == bool(floor)


def test_the_terminal_does_not_list_again_what_its_tables_have_said():
    random = np.random.default_rng(0)
    rows = [
        {"video": f"v{k}", "question": "q", "model": "A", "frames": frames, "correct": random.integers(2)}
        for k in range(300)
        for frames in [(8, 16), (16, 32), (32, 64)][k % 3]
    ]
    study = bl.wls(pd.DataFrame(rows))
    assert any("estimator ignores" in note.message for note in study.findings)
    *tables, notes = terminal.summary(study)
    assert "estimator ignores" in terminal.text(tables) and "estimator ignores" not in notes


def test_a_sweep_among_many_single_runs_keeps_its_analyses(tmp_path):
    random = np.random.default_rng(0)
    runs = [(f"m{k}", 16) for k in range(22)] + [("swept", frames) for frames in (8, 16, 32)]
    questions = pd.DataFrame(
        {"video": [f"v{k}" for k in range(60)], "question": "q", "task": ["x", "y"] * 30}
    )
    study = bl.wls(
        pd.concat(
            questions.assign(model=model, frames=frames, correct=random.integers(2, size=60))
            for model, frames in runs
        )
    )
    text = words(study.report(tmp_path / "report.html"))
    assert "α by task" in text and "Coefficients of the law" in text and "Accuracy against budget" in text
    papers = text[text.index("Fit and ablations") : text.rindex("Data audit")]
    assert "swept" in papers and "m21" not in papers


def test_intervals_of_few_videos_are_not_called_clustered(shaped):
    table = shaped("hump").results.table
    few = bl.wls(table.assign(question=table["video"], video=table["video"].str.len().astype(str)))
    assert "takes the answers as independent" in paragraph(few)
    assert "clustered by video" not in paragraph(few)
    bl.plots.accuracy(few, ax=(figure := Figure()))
    assert "(answers taken as independent)" in figure.legends[0].get_title().get_text()


def test_the_posterior_stands_beside_the_default_and_the_papers(study, report):
    rows = study.summary(study.distance, config="=x").query("quantity == 'alpha'").set_index("method")
    cells = [with_interval(rows.loc[method]) for method in ("hierarchical", "posterior", "wls-cell")]
    for text in (printed(study), words(report).replace("−", "-")):
        assert re.search("[†‡]? ".join(map(re.escape, ["=x", *cells])), text)


@pytest.mark.slow
def test_the_real_sweep_fits_a_screen_and_opens_with_the_fall(shared, tmp_path):
    study = bl.wls(shared / "mlvu-frame-sweep.csv")
    lines, said = repr(study).splitlines(), claims(study, tmp_path)
    assert len(lines) <= 42 and max(map(len, lines)) <= 100
    assert next(iter(said)) == "InternVL3.5-8B gets worse past 64 frames."
    assert "What more frames buy fades with video length within tasks for Qwen2.5-VL-7B." in said
    assert "adjusted for task" in terminal.text(terminal.summary(study, adjust="task"))


@pytest.mark.slow
def test_many_configurations_get_a_leaderboard_and_no_pairs(tmp_path, monkeypatch):
    flat = {f"m{k}": bl.Logit(a=0, e=0) for k in range(40)}
    study = bl.wls(bl.simulate(flat, designs.river(20), budgets=[0.1, 0.5]).results)
    monkeypatch.setattr(compare, "pairs", None)
    said = claims(study, tmp_path)
    assert next(iter(said)).endswith("scores highest at B = 0.5, but not clearly.")
    assert any(claim.startswith("Along that line, more frames do not clearly help") for claim in said)
    assert "too many pairs to list" in words(tmp_path / "report.html")
    assert "We compared α" not in paragraph(study)
    assert len(repr(study).splitlines()) <= 42


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("not estimable", "There is no usable α for A. Not estimable: every answer is wrong"),
        ("no distances", "ten times the frames buy. It measures"),
        ("disjoint", "different units"),
        ("by task", "A lead whose interval includes zero is not clear."),
        ("no ids", "The intervals for A and B ignore videos"),
    ],
)
def test_awkward_studies_get_a_report_that_says_what_it_lacks(shaped, tmp_path, shape, expected):
    text = words(shaped(shape).report(tmp_path / "report.html"))
    assert expected in text
    assert not re.search(r"\b(nan|None|inf)\b", repr(shaped(shape)) + shaped(shape)._repr_html_())
    assert not re.search(r"\b(nan|None|inf)\b(?! is recorded)|[Ss]imulated data\b", text)


def test_asked_distances_are_marked_when_beyond_the_data(shaped, tmp_path):
    text = words(shaped("one").report(tmp_path / "report.html", distances=[2]))
    assert "frames help A at a distance of 2 s (extrapolated)." in text
    assert "Comparisons" not in text


def test_a_failure_leaves_the_earlier_report(shaped, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    monkeypatch.setattr(methods, "paragraph", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shaped("one").report(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_in_a_browser(report, names):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        tab, requests, complaints = browser.new_page(), [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(report.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        for width in (1280, 768, 340):
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert tab.locator("script, td b, .claim *").count() == 0
        assert set(tab.locator("td bdi").all_text_contents()) == {*names, "silent"}
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert complaints == []
        with tab.expect_download() as saved:
            tab.get_by_role("link", name="CSV").first.click()
        assert "'=x" in pd.read_csv(saved.value.path())["config"].tolist()
        browser.close()
