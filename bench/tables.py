"""Markdown tables."""


def section(title: str, header: list[str], rows: list[list[str]], note: str = "") -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"### {title}", "", *lines, *(["", note] if note else [])])


def megabytes(size: int, sign: str = "") -> str:
    return f"{size / 1e6:{sign}.2f} MB"


def verdict(holds: bool) -> str:
    return "yes" if holds else "**no**"
