"""The results as Markdown tables, and the targets that they are held to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from cases import FRAMEWORKS, TINY_LAUNCHES
from compare import Metric, Pair, Results


@dataclass(frozen=True)
class Presentation:
    title: str
    unit: str = "ms"
    scale: float = 1e3
    decimals: int = 0
    is_speed_up: bool = False

    @property
    def ratio_name(self) -> str:
        return "app / replay" if self.is_speed_up else "replay / app"

    def ratio(self, pair: Pair) -> float:
        return pair.app / pair.replay if self.is_speed_up else pair.replay / pair.app

    def format(self, value: float) -> str:
        return f"{value * self.scale:,.{self.decimals}f} {self.unit}"


@dataclass(frozen=True)
class Target:
    metric: Metric
    limit: float
    scope: str = "geometric mean"
    cases: Sequence[str] = FRAMEWORKS
    combine: Callable[[list[float]], float] = geometric_mean


PRESENTATIONS = {
    Metric.WARM_START: Presentation("First output, warm caches", is_speed_up=True),
    Metric.COLD_START: Presentation("First output, empty caches", is_speed_up=True),
    Metric.PEAK_RSS: Presentation("Peak RSS", unit="MB", scale=1e-6),
    Metric.FRAME_P50: Presentation("Frame time, p50", decimals=3),
    Metric.FRAME_P99: Presentation("Frame time, p99", decimals=3),
}

TARGETS = (
    Target(Metric.WARM_START, 5),
    Target(Metric.COLD_START, 25),
    Target(Metric.PEAK_RSS, 0.6),
    Target(Metric.FRAME_P50, 1),
    Target(Metric.FRAME_P50, 1, scope="worst framework case", combine=max),
    Target(Metric.FRAME_P99, 1),
    Target(Metric.FRAME_P50, 1.05, scope="200 tiny launches", cases=[TINY_LAUNCHES]),
)


def section(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"### {title}", "", *lines])


def ratios(results: dict[str, Results], metric: Metric, cases: Sequence[str]) -> list[float]:
    return [PRESENTATIONS[metric].ratio(results[case][metric]) for case in cases if case in results]


def metric_section(results: dict[str, Results], metric: Metric) -> str:
    presentation = PRESENTATIONS[metric]

    def row(case: str) -> list[str]:
        pair = results[case][metric]
        return [
            case,
            presentation.format(pair.app),
            presentation.format(pair.replay),
            f"{presentation.ratio(pair):.2f}x",
        ]

    rows = [row(case) for case in results if case in FRAMEWORKS]
    if len(rows) > 1:
        mean = geometric_mean(ratios(results, metric, FRAMEWORKS))
        rows.append(["**geometric mean of the above**", "", "", f"**{mean:.2f}x**"])
    rows += [row(case) for case in results if case not in FRAMEWORKS]
    return section(presentation.title, ["case", "app", "replay", presentation.ratio_name], rows)


def target_row(target: Target, measured: list[float]) -> list[str]:
    presentation = PRESENTATIONS[target.metric]
    value = target.combine(measured)
    holds = value >= target.limit if presentation.is_speed_up else value <= target.limit
    verdict = "yes" if holds else "**no**"
    if len(measured) < len(target.cases):
        verdict += f", on {len(measured)} of {len(target.cases)} cases"
    bound = f"{'at least' if presentation.is_speed_up else 'at most'} {target.limit}x"
    return [presentation.title, target.scope, presentation.ratio_name, f"{value:.3f}x", bound, verdict]


def markdown_report(results: dict[str, Results]) -> str:
    metrics = [metric for metric in Metric if all(metric in result for result in results.values())]
    sections = [metric_section(results, metric) for metric in metrics]
    target_rows = [
        target_row(target, measured)
        for target in TARGETS
        if target.metric in metrics and (measured := ratios(results, target.metric, target.cases))
    ]
    if target_rows:
        sections.append(
            section("Targets", ["measure", "over", "ratio", "result", "target", "holds"], target_rows)
        )
    return "\n\n".join(sections)
