"""Which configuration a number is about."""

from dataclasses import dataclass

BENCHMARK = "benchmark"
BLANK = " (blank)"  # without brackets, so that no label reads the same

Labels = tuple[tuple[str, str], ...]  # (column, value): the benchmark first, then subgroups


@dataclass(frozen=True)
class Key:
    """A configuration's plain name, and the benchmark or subgroup in which it was fitted apart."""

    name: str
    labels: Labels = ()

    def __str__(self) -> str:
        return self.name + "".join(f" [{value}]" if value else BLANK for _, value in self.labels)

    def without(self, *columns: str) -> "Key":
        return Key(self.name, tuple(label for label in self.labels if label[0] not in columns))

    def on(self, benchmark: str) -> "Key":
        """The same configuration on another benchmark, or on their mean."""
        return Key(self.name, ((BENCHMARK, benchmark), *self.without(BENCHMARK).labels))
