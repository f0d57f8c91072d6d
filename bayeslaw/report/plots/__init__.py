"""Figures. Each takes a study and returns its axes, or an array of them where it has several panels.

`ax` takes axes to draw on, one for each panel, or an empty figure to fill. Without it, pyplot makes a new
figure. On your axes, or on a figure that you gave a size, fonts and colours follow your matplotlib style.
A figure with nothing to show raises `NotEstimableError` with the reason.
"""

from bayeslaw.report.plots.budgets import accuracy, accuracy_by_distance, leaderboard
from bayeslaw.report.plots.checks import cross_validation, predicted, predictive
from bayeslaw.report.plots.comparisons import pairs, ranks
from bayeslaw.report.plots.distances import alpha, contrast, family, strategies
from bayeslaw.report.plots.intervals import coverage, forest, subgroups

__all__ = [
    "accuracy",
    "accuracy_by_distance",
    "alpha",
    "contrast",
    "coverage",
    "cross_validation",
    "family",
    "forest",
    "leaderboard",
    "pairs",
    "predicted",
    "predictive",
    "ranks",
    "strategies",
    "subgroups",
]
