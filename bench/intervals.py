"""Ratios with confidence intervals, from runs that were made in pairs."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

# High, because one report tests several ratios that are truly 1, and none of them should fail by chance.
CONFIDENCE = 0.99
RESAMPLES = 300
# Below this, the series in student_quantile is more than 2% short.
MIN_PAIRS = 6

Sample = TypeVar("Sample")


def student_quantile(degrees: int) -> float:
    """The Cornish-Fisher series around the normal quantile."""
    z = statistics.NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    terms = (z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96)
    last = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return sum(term / math.pow(degrees, power) for power, term in enumerate((*terms, last)))


@dataclass(frozen=True)
class Ratio:
    value: float
    log_error: float = 0  # the standard error of its logarithm
    pair_count: int = 0  # 0 if it has no interval

    def margin(self) -> float:
        return math.exp(student_quantile(self.pair_count - 1) * self.log_error) if self.pair_count else 1

    @property
    def low(self) -> float:
        return self.value / self.margin()

    @property
    def high(self) -> float:
        return self.value * self.margin()

    def inverse(self) -> "Ratio":
        return Ratio(1 / self.value, self.log_error, self.pair_count)

    def __str__(self) -> str:
        if not self.pair_count:
            return f"{self.value:.2f}x"
        return f"{self.value:.3f}x ({self.low:.3f} to {self.high:.3f})"


def mean_of_pairs(ratios: Sequence[float]) -> Ratio:
    """A pair's two runs were neighbours in time, so a drift in the machine's speed cancels in its ratio."""
    error = statistics.stdev(map(math.log, ratios)) / math.sqrt(len(ratios))
    return Ratio(statistics.geometric_mean(ratios), error, len(ratios))


def resampled(pairs: Sequence[Sample], ratio_of: Callable[[Sequence[Sample]], float]) -> Ratio:
    """For a ratio that needs all runs together. Draws whole pairs, since a run's frames share its luck."""
    draws = np.random.default_rng(0).integers(len(pairs), size=(RESAMPLES, len(pairs)))
    logs = [math.log(ratio_of([pairs[index] for index in draw])) for draw in draws]
    return Ratio(ratio_of(pairs), statistics.stdev(logs), len(pairs))


def geometric_mean(ratios: Sequence[Ratio]) -> Ratio:
    return Ratio(
        statistics.geometric_mean(ratio.value for ratio in ratios),
        math.hypot(*(ratio.log_error for ratio in ratios)) / len(ratios),
        min(ratio.pair_count for ratio in ratios),
    )
