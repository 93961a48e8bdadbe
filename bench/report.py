"""The results as Markdown tables, and the targets that they are held to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cases import FRAMEWORKS, MOBILENET, RESNET, TINY_LAUNCHES
from compare import Measure, Metric, Pair, Results, Side
from intervals import CONFIDENCE, Ratio, geometric_mean
from tables import section, verdict


@dataclass(frozen=True)
class Presentation:
    title: str
    measure: Measure
    unit: str = "ms"
    scale: float = 1e3
    decimals: int = 0
    is_speed_up: bool = False

    @property
    def ratio_name(self) -> str:
        sides = (self.measure.subject, self.measure.baseline)
        return " / ".join(reversed(sides) if self.is_speed_up else sides)

    def ratio(self, pair: Pair) -> Ratio:
        return pair.ratio.inverse() if self.is_speed_up else pair.ratio

    def pairs(self, results: dict[str, Results]) -> dict[str, Pair]:
        return {case: pair for case in results if (pair := self.measure.pair(results[case]))}

    def format(self, value: float) -> str:
        return f"{value * self.scale:,.{self.decimals}f} {self.unit}"


@dataclass(frozen=True)
class Target:
    presentation: Presentation
    limit: float
    scope: str = "geometric mean"
    cases: Sequence[str] = FRAMEWORKS


WARM_START = Presentation("First output, warm caches", Measure(Metric.WARM_START), is_speed_up=True)
COLD_START = Presentation("First output, empty caches", Measure(Metric.COLD_START), is_speed_up=True)
PEAK_RSS = Presentation("Peak RSS", Measure(Metric.PEAK_RSS), unit="MB", scale=1e-6)
FRAME_P50 = Presentation("Frame time, p50", Measure(Metric.FRAME_P50), decimals=3)
FRAME_P99 = Presentation("Frame time, p99", Measure(Metric.FRAME_P99), decimals=3)


def of_optimized(plain: Presentation, baseline: Side, is_speed_up: bool = False) -> Presentation:
    measure = Measure(plain.measure.metric, Side.OPTIMIZED, baseline)
    title = f"{plain.title}: optimized against {baseline}"
    return replace(plain, title=title, measure=measure, is_speed_up=is_speed_up)


SPEED_UP = of_optimized(FRAME_P50, Side.APP, is_speed_up=True)

PRESENTATIONS = (
    WARM_START,
    COLD_START,
    PEAK_RSS,
    FRAME_P50,
    FRAME_P99,
    SPEED_UP,
    of_optimized(FRAME_P50, Side.REPLAY, is_speed_up=True),
    of_optimized(FRAME_P50, Side.NATIVE),
    *(of_optimized(plain, Side.REPLAY) for plain in (WARM_START, COLD_START, PEAK_RSS)),
)

LEAST_SPEED_UPS = {RESNET: 1.5, MOBILENET: 2}

TARGETS = (
    Target(WARM_START, 5),
    Target(COLD_START, 25),
    Target(PEAK_RSS, 0.6),
    Target(FRAME_P50, 1),
    *(Target(FRAME_P50, 1, scope=case, cases=[case]) for case in FRAMEWORKS),
    Target(FRAME_P99, 1),
    Target(FRAME_P50, 1.05, scope="200 tiny launches", cases=[TINY_LAUNCHES]),
    Target(SPEED_UP, 2),
    Target(SPEED_UP, 5, scope="geometric mean, long-term goal"),
    *(Target(SPEED_UP, LEAST_SPEED_UPS.get(case, 1), scope=case, cases=[case]) for case in FRAMEWORKS),
)


# A range that reaches this far beyond a limit could hide a real slowdown.
WIDEST_MARGIN = 1.2

NOTE = (
    f"Ranges are {CONFIDENCE:.0%} confidence intervals from paired runs. A target with a range "
    'fails only if all of the range lies beyond its limit; "within noise" means that the range includes the '
    "limit."
)


def comparison_section(presentation: Presentation, pairs: dict[str, Pair]) -> str:
    has_intervals = any(pair.paired_ratio for pair in pairs.values())

    def row(case: str) -> list[str]:
        pair = pairs[case]
        return [
            case,
            presentation.format(pair.baseline),
            presentation.format(pair.subject),
            str(presentation.ratio(pair)),
            *([str(pair.ratio.pair_count)] if has_intervals else []),
        ]

    frameworks = [case for case in pairs if case in FRAMEWORKS]
    rows = [row(case) for case in frameworks]
    if len(rows) > 1:
        mean = geometric_mean([presentation.ratio(pairs[case]) for case in frameworks])
        rows.append(
            ["**geometric mean of the above**", "", "", f"**{mean}**", *([""] if has_intervals else [])]
        )
    rows += [row(case) for case in pairs if case not in FRAMEWORKS]
    header = ["case", presentation.measure.baseline, presentation.measure.subject, presentation.ratio_name]
    return section(presentation.title, [*header, *(["pairs"] if has_intervals else [])], rows)


def target_row(target: Target, measured: list[Pair]) -> list[str]:
    presentation = target.presentation
    ratio = geometric_mean([presentation.ratio(pair) for pair in measured])
    holds = verdict(ratio.high >= target.limit if presentation.is_speed_up else ratio.low <= target.limit)
    if ratio.low < target.limit < ratio.high:
        overshoot = target.limit / ratio.low if presentation.is_speed_up else ratio.high / target.limit
        holds = "within noise" if overshoot <= WIDEST_MARGIN else "**too noisy to tell**"
    if len(measured) < len(target.cases):
        holds += f", on {len(measured)} of {len(target.cases)} cases"
    bound = f"{'at least' if presentation.is_speed_up else 'at most'} {target.limit}x"
    return [presentation.title, target.scope, presentation.ratio_name, str(ratio), bound, holds]


def markdown_report(results: dict[str, Results]) -> str:
    pairs = {presentation: presentation.pairs(results) for presentation in PRESENTATIONS}
    sections = [comparison_section(presentation, found) for presentation, found in pairs.items() if found]
    target_rows = [
        target_row(target, measured)
        for target in TARGETS
        if (measured := [pair for case, pair in pairs[target.presentation].items() if case in target.cases])
    ]
    if target_rows:
        header = ["measure", "over", "ratio", "result", "target", "holds"]
        sections.append(section("Targets", header, target_rows, NOTE if pairs[FRAME_P50] else ""))
    return "\n\n".join(sections)
