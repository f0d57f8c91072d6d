"""Makes search.md: python reports/search.py DATA

An `assert` stands for each claim that the prose makes in words, so the page is not written once one is untrue.
"""

import page
import pandas as pd

import bayeslaw as bl
from bayeslaw.core.wording import number, span

BASELINE, SHOWN = "aks", 5

study = bl.wls(page.folder("longvideobench-search.parquet"))
boards = {
    frames: study.leaderboard(frames=frames, baseline=BASELINE).set_index("config") for frames in (8, 16)
}
assert all((board["gap_lower"] <= 0).all() for board in boards.values())
board = boards[16]
leader, flattered = board.dropna(subset="expected_gap").iloc[0], board.loc[board["observed"].idxmax()]
plain_gap = flattered["observed"] - board.loc[BASELINE, "observed"]
answers = study.results.table.query("budget == 16").pivot_table("correct", "question", "config")
both = answers[[flattered.name, BASELINE]].dropna()
assert both.mean().nunique() == 1 and leader.name != flattered.name


def points(fraction: float) -> str:
    return number(100 * fraction, 1)


rows = pd.DataFrame(
    [
        (
            f"`{name}`",
            points(row["observed"]),
            points(row["estimate"]),
            f"{row['rank_lower']:.0f} to {row['rank_upper']:.0f}",
            ""
            if name == BASELINE
            else f"{points(row['gap'])} ({span(100 * row['gap_lower'], 100 * row['gap_upper'], 1)})",
        )
        for name, row in board.loc[
            list(dict.fromkeys([*board.index[:SHOWN], flattered.name, BASELINE]))
        ].iterrows()
    ],
    columns=["Setting", "Plain mean (%)", "Accuracy (%)", "Rank", "Gap to `aks`, in points"],
)

page.write(
    "search.md",
    f"""
# Does any setting beat `aks`?

**No setting clearly does**, at 8 frames or at 16. This is a real search over {len(board) - 1} settings of a frame selector on LongVideoBench,
with `aks` as the baseline. Each run was given its own {leader["questions"]:.0f} of the {len(answers):,} questions.

```python
study.leaderboard(frames=16, baseline="aks")
```

{page.table(rows)}

These are the first {SHOWN} at 16 frames, the one with the best plain mean, and the baseline. The gaps' 95% intervals hold for all
{len(board) - 1} at once.

- **The plain means mislead.** `{flattered.name}` seems to lead by {points(plain_gap)} points, but it drew easy questions. On the
  {len(both)} that both answered, the two tie. Allowing for which questions each run got, its gap is {points(flattered["gap"])}.
- **The leader is flattered.** `{leader.name}` leads by {points(leader["gap"])} points, but the best of {len(board) - 1} always leads by something.
  On new videos it can be expected to keep {points(leader["expected_gap"])}.

This does not show that the settings are equal: the intervals allow gaps of several points. Giving every run the same
questions, and more of them, would narrow them. [`bl.plan`](../docs/planning.md) says how many a given lead needs.

{page.figure("search/leaderboard.png", "Each setting's gap to aks at 16 frames", bl.plots.leaderboard, study, frames=16, baseline=BASELINE)}

## Data and credit

The answers are from lmms-eval logs in `sheldor944/LMMS_4090` at `1ac7e19` (`300_run_LV`), which states no licence. The questions
are LongVideoBench's (CC BY-NC-SA 4.0). `make reports DATA=folder` makes this page again from `longvideobench-search.parquet`
in that folder, with the columns `model`, `frames`, `video`, `question` and `correct`.
""",
)
