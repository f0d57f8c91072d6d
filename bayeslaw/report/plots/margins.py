"""Margins for a caller's figure that has no layout. Matplotlib's fixed ones cut labels off a small figure."""

from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

_SIDES = ("left", "right", "bottom", "top", "wspace", "hspace")


class _UntilArranged(TightLayoutEngine):
    """A tight layout that stands down once the caller sets margins or places axes by hand."""

    def __init__(self) -> None:
        super().__init__(pad=0.4)
        self.margins = [rcParams[f"figure.subplot.{side}"] for side in _SIDES]  # type: ignore[index]

    def execute(self, fig: Figure) -> None:
        cells: list[Any] = [ax.get_subplotspec() for ax in fig.axes]
        gridded = all(cell and not cell.get_gridspec().locally_modified_subplot_params() for cell in cells)
        if gridded and _margins(fig) == self.margins:
            super().execute(fig)
            super().execute(fig)  # the first pass changes the panels' size, and so their ticks
            self.margins = _margins(fig)


def _margins(figure: Figure) -> list[float]:
    return [getattr(figure.subplotpars, side) for side in _SIDES]


def make_room(figure: Any) -> None:
    if isinstance(figure, Figure) and figure.get_layout_engine() is None:
        figure.set_layout_engine(_UntilArranged())
