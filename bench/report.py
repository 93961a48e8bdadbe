"""The results as Markdown tables, and the targets that they are held to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cases import FRAMEWORKS, TINY_LAUNCHES
from compare import Metric, Pair, Results
from intervals import CONFIDENCE, Ratio, geometric_mean
from tables import section, verdict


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

    def ratio(self, pair: Pair) -> Ratio:
        return pair.ratio.inverse() if self.is_speed_up else pair.ratio

    def format(self, value: float) -> str:
        return f"{value * self.scale:,.{self.decimals}f} {self.unit}"


@dataclass(frozen=True)
class Target:
    metric: Metric
    limit: float
    scope: str = "geometric mean"
    cases: Sequence[str] = FRAMEWORKS
    combine: Callable[[Sequence[Ratio]], Ratio] = geometric_mean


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
    *(Target(Metric.FRAME_P50, 1, scope=case, cases=[case]) for case in FRAMEWORKS),
    Target(Metric.FRAME_P99, 1),
    Target(Metric.FRAME_P50, 1.05, scope="200 tiny launches", cases=[TINY_LAUNCHES]),
)


# A range that reaches this far above a limit could hide a real slowdown.
WIDEST_MARGIN = 1.2

NOTE = (
    f"Ranges are {CONFIDENCE:.0%} confidence intervals from paired runs. A target with a range "
    'fails only if all of the range lies above its limit; "within noise" means that the range includes the '
    "limit."
)


def ratios(results: dict[str, Results], metric: Metric, cases: Sequence[str]) -> list[Ratio]:
    return [PRESENTATIONS[metric].ratio(results[case][metric]) for case in cases if case in results]


def metric_section(results: dict[str, Results], metric: Metric) -> str:
    presentation = PRESENTATIONS[metric]
    has_intervals = any(result[metric].paired_ratio for result in results.values())

    def row(case: str) -> list[str]:
        pair = results[case][metric]
        return [
            case,
            presentation.format(pair.app),
            presentation.format(pair.replay),
            str(presentation.ratio(pair)),
            *([str(pair.ratio.pair_count)] if has_intervals else []),
        ]

    rows = [row(case) for case in results if case in FRAMEWORKS]
    if len(rows) > 1:
        mean = geometric_mean(ratios(results, metric, FRAMEWORKS))
        rows.append(
            ["**geometric mean of the above**", "", "", f"**{mean}**", *([""] if has_intervals else [])]
        )
    rows += [row(case) for case in results if case not in FRAMEWORKS]
    header = ["case", "app", "replay", presentation.ratio_name, *(["pairs"] if has_intervals else [])]
    return section(presentation.title, header, rows)


def target_row(target: Target, measured: list[Ratio]) -> list[str]:
    presentation = PRESENTATIONS[target.metric]
    ratio = target.combine(measured)
    holds = verdict(ratio.high >= target.limit if presentation.is_speed_up else ratio.low <= target.limit)
    if ratio.low < target.limit < ratio.high:
        holds = "within noise" if ratio.high <= WIDEST_MARGIN * target.limit else "**too noisy to tell**"
    if len(measured) < len(target.cases):
        holds += f", on {len(measured)} of {len(target.cases)} cases"
    bound = f"{'at least' if presentation.is_speed_up else 'at most'} {target.limit}x"
    return [presentation.title, target.scope, presentation.ratio_name, str(ratio), bound, holds]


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
            section(
                "Targets",
                ["measure", "over", "ratio", "result", "target", "holds"],
                target_rows,
                NOTE if Metric.FRAME_P50 in metrics else "",
            )
        )
    return "\n\n".join(sections)
