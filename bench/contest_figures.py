"""The contests' results as tables, and as a chart."""

import statistics
from collections.abc import Callable
from html import escape

from contest import APP, EXACT, OPTIMIZED, TOLERANT, Figures, Results
from intervals import CONFIDENCE, Ratio, geometric_mean, mean_of_pairs
from tables import section

median = statistics.median


def milliseconds(seconds: list[float]) -> str:
    return (
        f"{1000 * median(seconds):,.{2 if median(seconds) < 0.01 else 1 if median(seconds) < 0.1 else 0}f} ms"
    )


def runner_row(results: Results, name: str, figures: Figures) -> list[str]:
    share = results.operations / median(figures.frame_seconds) / 1e9 / median(results.peak_gigaflops)
    return [
        results.case.name if name == APP else "",
        name,
        milliseconds(figures.frame_seconds),
        f"{share:.0%}",
        milliseconds(figures.first_seconds),
        f"{median(figures.peak_rss_bytes) / 1e6:.0f} MB",
    ]


def against_peer(results: Results, name: str, measure: Callable[[Figures], list[float]]) -> Ratio:
    """How many times ours goes into that of the peer with the faster frames."""
    peer = min(
        (results.runners[peer] for peer in results.case.peers),
        key=lambda figures: median(figures.frame_seconds),
    )
    pairs = zip(measure(peer), measure(results.runners[name]), strict=True)
    # Less Python's share, a peer that has nothing to load comes to about nothing.
    return mean_of_pairs([max(theirs / ours, 0.01) for theirs, ours in pairs])


def peer_rows(contests: list[Results]) -> list[list[str]]:
    rows, counted = [], []
    for results in contests:
        ratios = [
            against_peer(results, name, lambda figures: figures.frame_seconds) for name in (TOLERANT, EXACT)
        ]
        if len(results.case.peers) > 1:
            ratios += [
                against_peer(results, EXACT, lambda figures: figures.first_seconds),
                against_peer(results, EXACT, lambda figures: figures.peak_rss_bytes),
            ]
        if len(ratios) > 2 and not results.has_host_steps:
            counted.append(ratios)
        apart = "" if ratios in counted else ", apart"
        rows.append([results.case.name + apart, *map(str, ratios), "", ""][:5])
    means = [f"**{geometric_mean(column)}**" for column in zip(*counted, strict=True)]
    return [*rows, ["**geometric mean**", *means]] if counted else rows


def overhead_row(results: Results) -> list[str]:
    exact, optimized = results.runners[EXACT], results.runners[OPTIMIZED]
    beyond = [
        first - file - frame
        for first, file, frame in zip(
            exact.first_seconds, exact.file_seconds, exact.frame_seconds, strict=True
        )
    ]
    return [
        results.case.name,
        f"{exact.file_bytes / 1e6:.1f} MB, {results.runners[TOLERANT].file_bytes / 1e6:.1f} MB",
        f"{1000 * median(beyond):.0f} ms",
        f"{(median(exact.peak_rss_bytes) - exact.file_bytes) / 1e6:.0f} MB",
        f"{exact.build_seconds:.0f} s",
        f"{optimized.build_seconds:.0f} s" if optimized.build_seconds else "",
    ]


def contest_sections(contests: list[Results]) -> list[str]:
    peak = median(rate for results in contests for rate in results.peak_gigaflops)
    return [
        section(
            "Full-size nets",
            ["case", "run as", "a frame", "of the peak", "first output", "peak RSS"],
            [runner_row(results, *runner) for results in contests for runner in results.runners.items()],
            f"Medians. The cores' peak is {peak:.0f} GFLOP/s.",
        ),
        section(
            "Against the faster peer",
            ["case", f"a frame: {TOLERANT}", "exact", "first output, sooner", "peak RSS, smaller"],
            peer_rows(contests),
            f"Ranges are {CONFIDENCE:.0%} confidence intervals.",
        ),
        section(
            "What machine code costs",
            [
                "case",
                "file: exact, with tolerance",
                "start, beyond the file and a frame",
                "RSS beyond the file",
                "to compile",
                "to optimize",
            ],
            [overhead_row(results) for results in contests],
        ),
    ]


def chart(contests: list[Results]) -> str:
    """An SVG with a group of bars for each net. A bar too long for its group is cut."""
    left, width, row = 190, 430, 18
    colors = {APP: "#b8b8b8", EXACT: "#6aa5dd", TOLERANT: "#1f66ad"}
    shapes, top = [], 14
    for results in (results for results in contests if not results.has_host_steps):
        times = {
            name: results.runners[name].frame_seconds for name in (APP, *results.case.peers, EXACT, TOLERANT)
        }
        scale = 1.15 * max(median(seconds) for name, seconds in times.items() if name != APP)
        shapes.append(f'<text x="12" y="{top + 13}" font-weight="bold">{escape(results.case.name)}</text>')
        for name, seconds in times.items():
            top += row
            length = width * min(median(seconds) / scale, 1)
            label = ("… " if length == width else "") + milliseconds(seconds)
            shapes += [
                f'<text x="{left - 8}" y="{top + 13}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{left}" y="{top + 2}" width="{length:.0f}" height="{row - 4}" '
                f'fill="{colors.get(name, "#e2a144")}"/>',
                f'<text x="{left + length + 6:.0f}" y="{top + 13}">{label}</text>',
            ]
        top += row + 10
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{top}" '
            'font-family="sans-serif" font-size="13">',
            "<title>The time of a frame: shorter is better</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
