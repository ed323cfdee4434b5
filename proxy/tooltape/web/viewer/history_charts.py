"""Where the points of the history's charts lie. Places are percentages, from the top left."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltape.report.html.wording import dollars, percent
from tooltape.web.viewer.eval_history import PastEval


@dataclass(frozen=True)
class Point:
    """One whole eval."""

    past: PastEval
    label: str
    x: float
    y: float
    interval: tuple[float, float] | None
    joined_to: "Point | None"
    """The eval just before, if that ran the same cases."""


@dataclass(frozen=True)
class Chart:
    """One figure over time, from zero up to `top`."""

    title: str
    top: str
    bottom: str
    points: list[Point]
    ends: list[PastEval]
    """The first and the last on its axis, which the charts share."""


_Figure = tuple[str, float, tuple[float, float] | None]
"""In words, and as a share of the chart's height with its interval."""


def _points(evals: Sequence[PastEval], figures: Sequence[_Figure | None]) -> list[Point]:
    """Evenly spaced: evals come in bursts, which a true time axis would heap up."""
    points: list[Point] = []
    for place, (past, figure) in enumerate(zip(evals, figures, strict=True)):
        if figure:
            label, share, interval = figure
            is_joined = points and points[-1].past is past.before and not past.has_other_cases
            x = round(100 * (place + 0.5) / len(evals), 2)
            span = (_down(interval[0]), _down(interval[1])) if interval else None
            points.append(
                Point(past, label, x, _down(share), span, points[-1] if is_joined else None)
            )
    return points


def _down(share: float) -> float:
    return round(100 * (1 - share), 2)


def charts(newest_first: Sequence[PastEval]) -> list[Chart]:
    """Only those that have two points or more."""
    evals = [past for past in reversed(newest_first) if past.whole and past.whole.trials]
    totals = [past.whole for past in evals if past.whole]
    rates = [(percent(t.success_rate), t.success_rate, t.success_interval) for t in totals]
    # By the trial, or more trials would look like a dearer agent.
    costs = [None if t.cost_usd is None else t.cost_usd / t.trials for t in totals]
    most = max(filter(None, costs), default=0.0)
    shares = [None if c is None or not most else (dollars(c), c / most, None) for c in costs]
    ends = evals[:1] + evals[-1:]
    both = (
        Chart("Success, with its 95% interval", "100%", "0%", _points(evals, rates), ends),
        Chart("Cost of a trial", dollars(most), "$0", _points(evals, shares), ends),
    )
    return [chart for chart in both if len(chart.points) > 1]
