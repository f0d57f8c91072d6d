"""Makes longvideobench.md: python reports/longvideobench.py DATA

An `assert` stands for each claim that the prose makes in words, so the page is not written once one is untrue.
"""

import numpy as np
import page
import pandas as pd
from regression import clustered

import bayeslaw as bl
from bayeslaw.core.wording import with_interval

AKS, DBFP = "LLaVA-Video-7B/aks", "LLaVA-Video-7B/dbfp"
AT = 240  # seconds: the median distance
BOUNDS = ["estimate", "lower", "upper"]
# Each quantity's term in the regression, and its words.
TERMS = {
    "alpha": ("b", f"α: ten times the frames, at {AT} s"),
    "e": ("b:d", "e: the change in α for ten times the distance"),
    "delta": ("t", "δ: ten times the length, at the same distance"),
}

study = bl.fit(page.longvideobench())
answers = study.results.table
questions = answers.drop_duplicates(["video", "question"])
correlation = np.log(questions["distance"]).corr(np.log(questions["length"]))

best = study.best().query("recommended").set_index("config")
gain = study.gain(frames=(16, 32), method="trusted").set_index("config")
accuracy = answers.pivot_table("correct", "config", "budget")
decisions = accuracy.map(lambda share: "" if np.isnan(share) else f"{share:.1%}")
decisions = decisions.rename(columns="{:.0f} frames".format)
decisions["From 16 to 32, in points"] = gain.apply(with_interval, axis=1, digits=1)
lead = 100 * study.compare(DBFP, AKS, frames=16, method="trusted")[BOUNDS].squeeze()
assert (best["budget"] == 16).all() and (gain["estimate"] < 0).all() and lead["lower"] < 0 < lead["upper"]
assert (study.gain(frames=(16, 32), method="trusted", level=0.99)["upper"] > 0).all()

ours = study.summary(AT, method="trusted").set_index(["config", "quantity"])[BOUNDS]
compared, apart, without_length = [], [], {}
for config, rows in answers.groupby("config"):
    outside = clustered(rows, "b * d + t", AT)[BOUNDS]
    for name, (term, words) in TERMS.items():
        pair = ours.loc[config, name], outside.loc[term]
        compared.append((config.partition("/")[2], words, *map(with_interval, pair)))
        apart.append((pair[0] - pair[1]).abs())
    without_length[config] = clustered(rows, "b + d", AT).loc["d"], clustered(rows, "b + d + t", AT).loc["d"]
most = np.ceil(100 * pd.DataFrame(apart).max()) / 100
e, delta = (ours.xs(name, level="quantity") for name in ("e", "delta"))
assert (e["lower"] * e["upper"] < 0).all() and (delta["upper"] < 0).all()
for alone, beside_length in without_length.values():
    assert alone["upper"] < 0 and beside_length["lower"] < 0 < beside_length["upper"]
verdicts = study.check()
warned = verdicts.query("status != 'pass'")
assert warned[["config", "check"]].values.tolist() == [[AKS, "posterior against answers"]]

page.write(
    "longvideobench.md",
    f"""
# The full law on LongVideoBench

These are real answers of LLaVA-Video-7B to {len(questions):,} questions on {questions["video"].nunique()} videos, under two ways of choosing frames, `aks`
and `dbfp`. LongVideoBench marks the frames that hold each question's evidence. The distance D is therefore measured, unlike in
[the MLVU report](mlvu.md), and all five terms of the law can be fitted. Brackets hold 95% intervals.

## Sixteen frames are enough

{page.table(decisions.reset_index(names="Configuration"))}

**Give either one 16 frames**, the fewest that were tried. Doubling them gains {max(gain["upper"]):.1f} points at most. Both score a little lower at
32, but neither fall is firm. Nor does either way of choosing frames clearly lead: at 16 frames, `dbfp` is ahead by
{with_interval(lead, 1)} points.

{page.figure("longvideobench/accuracy.png", "Accuracy against frames", bl.plots.accuracy, study)}

## The law

The law comes from the paper "How Well Can Your Video Model Remember?". For B frames, evidence D seconds back and a video of T
seconds, with logarithms to base 10, it says:

    log-odds of a right answer = c + a·log B + β·log D + e·log B·log D + δ·log T

What ten times the frames add is then α(D) = a + e·log D. The last column is an outside check: a plain logistic regression on the
same five terms in statsmodels, with standard errors clustered by video.

{page.table(pd.DataFrame(compared, columns=["Frames by", "Effect on the log-odds", "Hierarchical model", "Clustered regression"]))}

- **The two methods agree.** The estimates are within {most["estimate"]:.2f} of each other, and the bounds within {most[["lower", "upper"]].max():.2f}. Of {len(verdicts)}
  [checks](../docs/checks.md) on the two fits, one warns: for `aks`, the model's own `posterior` interval departs from the answers. It is not used here.
- **There is no sign that distance changes what frames buy.** Both intervals for e include zero. They are wide, so they do not show that
  e is zero either.
- **Longer videos are probably harder**, even when the evidence is equally far back. Both intervals for δ lie below zero, but not by much.

{page.figure("longvideobench/alpha.png", "α against the distance to the evidence", bl.plots.alpha, study)}

## What this cannot show

- **Distance and length are hard to tell apart.** Every question is asked at the video's end, so far evidence means a long video:
  log D and log T correlate at {correlation:.2f}. In a regression on frames and distance alone, ten times the distance changes the log-odds
  of `dbfp` by {with_interval(without_length[DBFP][0])}. With length added, that becomes {with_interval(without_length[DBFP][1])}.
- **The range is narrow.** It is one doubling of frames, so α, which is stated for ten times the frames, says nothing about 160.
- **It is one model, and both methods select their frames.** The two rows share their questions, so they are not independent
  evidence. Evenly spaced frames may behave differently.
- **The table has no tasks**, so a different mix of tasks in long videos could explain δ, as it explains the effect of length on MLVU.

## Data and credit

The answers are from lmms-eval logs in `sheldor944/LMMS_4090` at `1ac7e19`, which states no licence. The questions and evidence frames
are LongVideoBench's (CC BY-NC-SA 4.0), from the copy in `MAC-AutoML/WFS-SB` at `a424fc4`. The frame rates are from `ncTimTang/AKS`
at `4667501`, which states no licence for them. D runs from the last evidence frame to the video's end. The 12 questions with D
under a second are left out.

bayeslaw neither ships nor downloads the joined table. `make reports DATA=folder` makes this page again from
`longvideobench-distance.csv` in that folder, with the columns `model`, `video`, `question`, `frames`, `distance`, `length` and `correct`.
""",
)
