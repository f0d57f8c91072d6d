"""How sure a finding must be for a report to state it."""

CLEAR = 0.95
FIRM = 0.99  # a report makes dozens of statements, so at 95% one or two of its facts would be wrong
RULE = (
    f"A finding is stated as fact only if it holds at {FIRM:.0%}, and as “probably” if only at {CLEAR:.0%}."
)


def direction(p_positive: float, level: float = CLEAR) -> int:
    """1 or −1 where a quantity's interval at this level lies above or below zero, and otherwise 0."""
    tail = (1 - level) / 2
    return 1 if p_positive > 1 - tail else -1 if p_positive < tail else 0


def hedge(p_positive: float) -> str:
    """What goes before the verb of a finding that has a `direction`."""
    return "" if direction(p_positive, FIRM) else "probably "
