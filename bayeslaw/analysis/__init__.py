"""Summaries, comparisons, checks and plans: functions of draws, whichever estimator made them."""
