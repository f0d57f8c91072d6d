"""Makes paper.md: python reports/paper.py [DATA]"""

from dataclasses import replace

import numpy as np
import page
import pandas as pd

import bayeslaw as bl
from bayeslaw.calibration.populations import MLVU_SCALES
from bayeslaw.core import law
from bayeslaw.core.wording import with_interval

RUNS, AT = 30, 1000
DRAWS = 400  # of one chain: enough to count studies by, and a fraction of the default's time
STREAMING, QWEN = "StreamingVLM/random", "Qwen3-VL-8B/random"
# α(1000 s) with its 95% interval, from the paper's text.
PUBLISHED = {
    STREAMING: (1.26, 1.06, 1.58),
    QWEN: (0.17, 0.04, 0.34),
    "InternVL3.5-8B/random": (-0.12, -0.52, 0.25),
    "VideoLLaMA3-7B": (-0.03, -0.39, 0.30),
}
QWEN_E = (0.17 - 0.31) / np.log10(1000 / 23)
# a and e, published or solved from two published values.
TRUTHS = {
    STREAMING: (1.87, (1.26 - 1.87) / 3),
    QWEN: (0.17 - 3 * QWEN_E, QWEN_E),
    "Qwen3-VL-8B/uniform": (0.06 - 3 * QWEN_E, QWEN_E),
    "Qwen3-VL-4B/uniform": (0.60, -0.20),
    "Qwen3-VL-2B/uniform": (0.13, 0.01),
    "Flash-VStream/uniform": (0.56, -0.09),
    "InternVL3.5-8B/random": (1.51, -0.54),
    "VideoLLaMA3-7B": (-0.17, (-0.03 + 0.17) / 3),
}
# MLVU asks each question at one distance, so the scales of the two slopes in distance are guesses.
GUESSED_SCALES = {"sd_video": (0.3, 0.3), "sd_question": (1.0, 0.8)}
SCALES = {level: MLVU_SCALES[level][:2] + guessed for level, guessed in GUESSED_SCALES.items()}
ASSUMED = bl.Logit(beta=-0.2, delta=0, accuracy=0.38, **SCALES)


def published(a: tuple[float, ...], b: tuple[float, ...]) -> tuple[pd.Series, pd.Series]:
    table = bl.compare_published(a, b).set_index("quantity")
    return table.loc["ratio"], table.loc["gap"]


def widened(values: tuple[float, ...], factor: float) -> tuple[float, ...]:
    return tuple(values[0] + factor * (value - values[0]) for value in values)


def claims(study: bl.Study) -> dict[str, bool]:
    """Whether each claim's 95% interval supports it."""
    own = study.summary(AT, method="hierarchical").set_index(["config", "quantity"])

    def against(a: str, b: str) -> pd.DataFrame:
        return study.compare(a, b, AT, method="hierarchical").set_index("quantity")

    def leads(a: str, b: str) -> bool:
        return against(a, b).loc["gap", "lower"] > 0

    headline, flat = against(STREAMING, QWEN), own.loc["VideoLLaMA3-7B", "alpha"]
    least, most = headline.loc["ratio", ["lower", "upper"]]
    fading = own.loc["InternVL3.5-8B/random", "e"]
    small, medium, large = (f"Qwen3-VL-{size}B/uniform" for size in (2, 4, 8))
    return {
        "StreamingVLM gains more than Qwen3-VL-8B (1.26 against 0.17)": headline.loc["gap", "lower"] > 0,
        "It gains at least 3.5 times as much": least >= 3.5,
        "That ratio has an upper bound": np.isfinite(most),
        "That ratio is known to within a factor of two of 7.4": least > 3.7 and most < 14.8,
        "StreamingVLM gains more than Flash-VStream (0.29)": leads(STREAMING, "Flash-VStream/uniform"),
        "Qwen3-VL-8B gains anything": own.loc[QWEN, "alpha"]["lower"] > 0,
        "It gains more with random frames than with uniform ones (0.06)": leads(QWEN, large),
        "Qwen3-VL-2B gains more than 4B (0.16 against 0.00)": leads(small, medium),
        "InternVL3.5-8B's gain fades with distance (e = −0.54)": fading["upper"] < 0,
        "VideoLLaMA3-7B's α lies within ±0.3": flat["lower"] > -0.3 and flat["upper"] < 0.3,
    }


ratio, gap = published(PUBLISHED[STREAMING], PUBLISHED[QWEN])
wider, _ = published(widened(PUBLISHED[STREAMING], 1.35), widened(PUBLISHED[QWEN], 1.35))
others = pd.DataFrame(
    [
        (a, b, with_interval(published(PUBLISHED[a], PUBLISHED[b])[1]))
        for a in (STREAMING, QWEN)
        for b in list(PUBLISHED)[2:]
    ],
    columns=["A", "B", "Gap in α(1000 s)"],
)

design = bl.datasets.river(page.folder("river"))
processes = {name: replace(ASSUMED, a=a, e=e) for name, (a, e) in TRUTHS.items()}
supported, widths = [], []
for run in range(RUNS):
    study = bl.fit(bl.simulate(processes, design, seed=run).results, seed=run, draws=DRAWS, chains=1)
    supported.append(claims(study))
    alpha = study.summary(AT, method="wls-video").query("quantity == 'alpha'").set_index("config")
    widths.append(alpha["upper"] - alpha["lower"])
    if run == 0:
        forest = page.figure(
            "paper/forest.png", "α in the first simulated study", bl.plots.forest, study, [23, AT]
        )
counts, width = pd.DataFrame(supported).sum(), pd.DataFrame(widths).median()
published_width = {name: upper - lower for name, (_, lower, upper) in PUBLISHED.items()}
support = pd.DataFrame(
    {
        "Claim about α at 1000 s": counts.index,
        f"Studies of {RUNS} that support it": counts,
    }
)
truths = pd.DataFrame(
    [(name, f"{a:.2f}", f"{e:.2f}") for name, (a, e) in TRUTHS.items()], columns=["Simulated as", "a", "e"]
)

page.write(
    "paper.md",
    f"""
# The paper revisited

The paper is "How Well Can Your Video Model Remember? Measuring Memory-Budget Trade-offs in Long Video Understanding".
**Its models' predictions, its code and its full tables are not available to us, so nothing here reanalyses its data.**
The first part uses the figures in its text. The second is simulated. `make reports` makes this page again.

The paper's main quantity is α(D): what ten times the frames add to the log-odds of a right answer, when the evidence
lies D seconds before the question. It is a straight line in distance, α(D) = a + e·log₁₀ D. Its budget B is the
fraction of the video's frames that the model sees. Brackets hold 95% intervals.

## What follows from its published figures

The paper reports α(1000 s) of 1.26 (1.06 to 1.58) for StreamingVLM and 0.17 (0.04 to 0.34) for Qwen3-VL-8B, both with
frames drawn at random, and with intervals from resampling videos. It gives their ratio as about 7.4, with no interval.
`bl.compare_published` supplies one. It assumes that {ratio["assumptions"]}.

- **The ratio is {with_interval(ratio, 1)}.** The lower bound is what to quote. The upper one rests on 0.17 being clear of
  zero: if both published intervals were 35% wider, the ratio would be {with_interval(wider, 1)}.
- **The gap is {with_interval(gap)}.** The paper gives 0.72 to 1.54 and says that this assumes independence, but those are
  the endpoints subtracted (1.06 − 0.34 and 1.58 − 0.04), which is wider than independence gives.
- StreamingVLM's α is {1.26 * law.PER_DOUBLING:.2f} per doubling. Its predicted 26% at B = 0.1 and 55% at B = 1 imply
  α = {law.logit(0.55) - law.logit(0.26):.2f}, in line with the law. But that 29-point gain is read at B = 1, which
  the fit leaves out.
- The paper's out-of-sample R² for StreamingVLM (0.82) is above the in-sample one (0.75), though the text says that it drops.
- At 1000 s, the published intervals set StreamingVLM apart from two of the paper's failing models. They do not set
  Qwen3-VL-8B apart from either:

{page.table(others)}

## What such data could support: a simulated study

We simulated {RUNS} studies on RIVER's real design (372 questions on 91 videos, each at four distances; from
`OpenGVLab/RIVER`) and fitted each with one short chain of {DRAWS} draws. The true a and e are the paper's, or are solved
from the values of α that it gives:

{page.table(truths)}

The rest is assumed, because the paper's text does not give it:

- Every question is answered once at each of 13 budgets from 0.03 to 0.9.
- Every model has {ASSUMED.accuracy:.0%} accuracy at the design's centre, a slope in distance of β = {ASSUMED.beta}, and a slope in
  the video's length of δ = {ASSUMED.delta}. Qwen3-VL-8B has the same e under both ways of choosing frames.
- Videos and questions differ in how easy they are, in what they gain from frames, in what they lose with distance, and
  in how their gain fades with distance. In that order, the standard deviations in log-odds are {ASSUMED.sd_video}
  among videos and {ASSUMED.sd_question} among questions. The first two of each are close to those of Qwen2.5-VL-7B on
  [MLVU](mlvu.md) under `spec="straight"`, and the others are guesses. These differences correlate at 0.5 between models.

Under these assumptions the video bootstrap's interval for α(1000 s) has a median width of {width[STREAMING]:.2f} for
StreamingVLM and {width[QWEN]:.2f} for Qwen3-VL-8B. The paper's are {published_width[STREAMING]:.2f} and {published_width[QWEN]:.2f}. Where ours are narrower, the counts
below are optimistic. Every gain and difference in the table is real in the simulation, and a study supports a claim
when the hierarchical model's 95% interval does.

{page.table(support)}

{forest}

A claim that few simulated studies support may still be true. It is one that this design would seldom establish.
""",
)
