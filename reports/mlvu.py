"""Makes mlvu.md: python reports/mlvu.py [DATA]"""

import page

import bayeslaw as bl
from bayeslaw.core.wording import listing

INTERN, LLAVA, QWEN = "InternVL3.5-8B", "LLaVA-NeXT-Video-7B", "Qwen2.5-VL-7B"
AT = 500

study = bl.fit(bl.datasets.mlvu(page.folder("mlvu-upstream")))
alpha = study.summary(AT).query("quantity == 'alpha'").set_index(["method", "config"])
ours, width = alpha.loc["hierarchical"], (alpha["upper"] - alpha["lower"]).unstack("method")
cell, video = (width[method] / width["hierarchical"] for method in ("wls-cell", "wls-video"))
checks = study.check()
raised = checks[checks["status"] != "pass"].drop(columns="status")
bent, uneven = (raised[raised["check"] == f"fit in {of}"]["config"].tolist() for of in ("budget", "distance"))
tasks = study.results.table.groupby("task")["correct"].mean()
fall = study.gain(INTERN, frames=(64, 128)).iloc[-1]
lead = study.compare(INTERN, QWEN, frames=64).iloc[-1]
by_law = study.compare(INTERN, QWEN, AT, frames=64).iloc[-1]
clear = ours[ours["lower"] > 0].index.tolist()
paper = study.paper(AT)
medians = (
    study[QWEN].idata["posterior"].to_dataset()[["conditional", "sd_question"]].median(["chain", "draw"])
)

page.write(
    "mlvu.md",
    f"""
# What four models gain from frames on MLVU

Real answers of four models to 2,170 MLVU questions on 1,122 videos, at 8 to 128 frames. MLVU has no question
time, so D is the video's length. Intervals are 95%. `make reports` makes this page again.

The predictions are from "Stable Curves, Unstable Items" (`sunwenzhang1996/video-mme-scalegrid`, CC BY 4.0).
The questions, answers and lengths are MLVU's (`JUNJIE99/MLVU`, CC BY-NC-SA 4.0).

## What frames buy

At {AT} s, α is clearly above zero for {len(clear)} of the {len(study)} models. It is greatest for
{ours["estimate"].idxmax()} ({ours["estimate"].max():.2f}) and least for {ours["estimate"].idxmin()}
({ours["estimate"].min():.2f}).

{bl.tables.overview(study, AT).to_markdown()}
{page.figure("mlvu/accuracy.png", "Accuracy against frames", bl.plots.accuracy, study)}

{page.figure("mlvu/alpha.png", "α against the video's length", bl.plots.alpha, study)}

Comparisons need the same rows. On their own budgets, {INTERN} and {LLAVA} have
α = {ours["estimate"][INTERN]:.2f} and {ours["estimate"][LLAVA]:.2f}. On the budgets that both ran:

> {study.compare(INTERN, LLAVA, AT)["sentence"].iloc[-1]}

{page.figure("mlvu/pairs.png", "The gap in α for all pairs", bl.plots.pairs, study, AT)}

## Where the law fails

The check of a straight line in log frames warns for {listing(bent)}. From 64 to 128 frames the accuracy of {INTERN}
changes by {fall["estimate"]:.1f} points ({fall["lower"]:.1f} to {fall["upper"]:.1f}), which no rising line can follow.
Its α is then an average over a rise and a fall, and its law should not be used for accuracy: at 64 frames it leads
{QWEN} by {100 * lead["estimate"]:.1f} points in the answers ({100 * lead["lower"]:.1f} to
{100 * lead["upper"]:.1f}), where the two laws at {AT} s say {100 * by_law["estimate"]:.1f}.

{page.figure("mlvu/predictive.png", "Observed and replicated accuracy", bl.plots.predictive, study)}

The check in distance warns for {listing(uneven)}. That says little about memory: MLVU's tasks, whose accuracy runs
from {tasks.min():.0%} to {tasks.max():.0%}, come in different lengths, so β and e mix length with task. `by="task"` fits them apart.

All checks that do not pass:

{page.table(raised)}

## Three kinds of interval

{page.figure("mlvu/forest.png", "Three intervals for α", bl.plots.forest, study, AT)}

{bl.tables.alpha(study, AT).to_markdown()}
The cell bootstrap's intervals are {cell.min():.0f} to {cell.max():.0f} times as wide as the credible ones. It has only
12 or 16 cells to resample, and counts as noise the differences between length groups, which cancel when the same
questions are asked at every budget. The video bootstrap's are {video.min():.2f} to {video.max():.2f} times as wide:
with over a thousand videos, the two methods that respect them agree. The paper's interpretability test, which rests
on the cell bootstrap's interval for `a`, passes {paper["interpretable"].sum()} of the {len(study)} models.

The model's own slope is not α. For {QWEN}, questions differ with a standard deviation of
{medians["sd_question"].sel(question_term="intercept"):.1f} in log-odds. One typical question gains
{medians["conditional"].sel(term="budget"):.2f} per tenfold frames, while accuracy over all questions gains
{ours["estimate"][QWEN]:.2f}.
""",
)
