"""Planning a run: what each design would cost, how well it would measure α, and its run sheet."""

from bayeslaw.planning.planner import plan
from bayeslaw.planning.result import Plan

__all__ = ["Plan", "plan"]
