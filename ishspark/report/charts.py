"""Small SVG charts: their colours are in CSS."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from ishspark.report.result import Bin, Result
from ishspark.report.wording import figure, whole

Point = tuple[float, float]
LEFT, RIGHT, TOP, BOTTOM = 46, 16, 24, 38
CHARACTER = 6.2
"""About how wide a character of a label is."""


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def over(
        cls,
        title: str,
        values: Iterable[float],
        spell: Callable[[float], str] | None = None,
        steps: int = 5,
        least_step: float = 0.01,
    ) -> "Axis":
        """From a round number to a round number, holding all the values."""
        values = list(values)
        rough = max((max(values) - min(values)) / steps, least_step)
        unit = 10 ** math.floor(math.log10(rough) + 1e-9)
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough - 1e-9)
        first = math.floor(min(values) / step + 1e-9)
        last = max(math.ceil(max(values) / step - 1e-9), first + 1)
        ticks = [round(number * step, 9) for number in range(first, last + 1)]
        labels = [spell(tick) if spell else figure(tick, 1 + (step < 0.1)) for tick in ticks]
        return cls(title, ticks[0], ticks[-1], list(zip(ticks, labels, strict=True)))

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass
class Chart:
    description: str
    """What a screen reader says."""
    x: Axis
    y: Axis
    width: int = 500
    height: int = 210

    def __post_init__(self) -> None:
        self._shapes: list[str] = []
        self._labelled: list[tuple[float, float, float]] = []
        floor, end = self.height - BOTTOM, self.width - RIGHT
        grid = "".join(f"M{LEFT} {self._down(value)}H{end}" for value, _ in self.y.ticks)
        self._shapes.append(f'<path class="grid" d="M{LEFT} {floor}H{end}{grid}"/>')
        for value, label in self.y.ticks:
            self._text(LEFT - 7, self._down(value) + 4, label, "end")
        for value, label in self.x.ticks:
            self._text(self._across(value), floor + 16, label, "middle")
        self._text((LEFT + end) / 2, self.height - 4, self.x.title, "middle")
        self._text(0, 11, self.y.title, "start")

    def __html__(self) -> str:
        return (
            f'<svg class="chart" viewBox="0 0 {self.width} {self.height}" role="img" '
            f'aria-label="{escape(self.description)}">{"".join(self._shapes)}</svg>'
        )

    def bars(self, bins: Iterable[Bin]) -> None:
        floor = self._down(0)
        for low, high, amount in bins:
            height = max(round(floor - self._down(amount), 1), 1)  # a rare bin still shows
            left, width = self._across(low) + 0.5, self._across(high) - self._across(low) - 1
            self._shapes.append(
                f'<rect class="main" x="{left:g}" y="{floor - height:g}" height="{height:g}" '
                f'width="{width:g}"><title>{low:.2f} to {high:.2f}: {whole(amount)}</title></rect>'
            )

    def area(self, bins: Iterable[Bin], style: str) -> None:
        """Bins as one shape, where a page has too many histograms for a shape a bar."""
        base = self._down(0)
        path = "".join(
            f"M{self._across(low)} {base}V{self._down(amount)}H{self._across(high)}V{base}"
            for low, high, amount in bins
        )
        self._shapes.append(f'<path class="{style}" d="{path}"/>')

    def line(self, points: Iterable[Point], style: str) -> None:
        spelled = " ".join(f"{self._across(x)},{self._down(y)}" for x, y in points)
        self._shapes.append(f'<polyline class="line {style}" points="{spelled}"/>')

    def dot(self, point: Point, style: str, hint: str, radius: float = 4) -> None:
        at = f'cx="{self._across(point[0])}" cy="{self._down(point[1])}" r="{radius}"'
        self._shapes.append(
            f'<circle class="dot {style}" {at}><title>{escape(hint)}</title></circle>'
        )

    def label(self, point: Point, text: str) -> None:
        """Beside a point, on its roomier side, and above any label that is in the way."""
        x, y, width = self._across(point[0]), self._down(point[1]) + 4, CHARACTER * len(text)
        leftwards = x + 8 + width > self.width
        left = x - 8 - width if leftwards else x + 8
        while any(
            abs(y - other) < 12 and left < right and start < left + width
            for start, right, other in self._labelled
        ):
            y -= 4
        self._labelled.append((left, left + width, y))
        self._text(x - 8 if leftwards else left, y, text, "end name" if leftwards else "name")

    def _text(self, x: float, y: float, text: str, style: str) -> None:
        self._shapes.append(f'<text class="{style}" x="{x:g}" y="{y:g}">{escape(text)}</text>')

    def _across(self, value: float) -> float:
        return round(10 * (LEFT + self.x.share(value) * (self.width - LEFT - RIGHT))) / 10

    def _down(self, value: float) -> float:
        floor = self.height - BOTTOM
        return round(10 * (floor - self.y.share(value) * (floor - TOP))) / 10


def histogram(
    result: Result, table: str, column: str, measure: str, things: str = "pairs"
) -> Chart | None:
    if not (bins := result.histogram(table, column)):
        return None
    x = Axis.over(measure, [bins[0][0], 0.7, 1])
    y = Axis.over(things.capitalize(), [0, *(each[2] for each in bins)], _brief, 4, least_step=1)
    chart = Chart(f"How many {things} have each {measure}", x, y)
    chart.bars(bins)
    return chart


def _brief(count: float) -> str:
    if count >= 1e6:
        return f"{count / 1e6:g}M"
    return f"{count / 1e3:g}k" if count >= 1e4 else whole(count)
