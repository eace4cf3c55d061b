"""Draws the collector's step times as SVG: one panel for each shape, with both axes logarithmic."""

import math
from collections.abc import Iterator, Mapping

# For each size of heap, the microseconds of each series.
Panel = dict[int, dict[str, float]]

# Series: its legend, colour and dashes.
SERIES = {
    "median": ("median step", "#9ecae1", "none"),
    "p99": ("99th percentile", "#4292c6", "none"),
    "p99.99": ("99.99th percentile", "#08306b", "none"),
    "stall": ("neap, longest stall", "#08306b", "2 3"),
    "lua54": ("Lua 5.4, longest stall", "#d94801", "2 3"),
    "luajit": ("LuaJIT, longest stall", "#6a51a3", "2 3"),
}
NOISE = "#e2e2e2"
COLUMNS, WIDTH, HEIGHT, LEFT, TOP = 4, 190, 150, 52, 76
PITCH_X, PITCH_Y = WIDTH + 24, HEIGHT + 52
DECADES = ["1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s"]


def draw(panels: Mapping[str, Panel], noise: float) -> str:
    width, height = LEFT + COLUMNS * PITCH_X, TOP + math.ceil(len(panels) / COLUMNS) * PITCH_Y - 20
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif"'
        ' font-size="11"><rect width="100%" height="100%" fill="white"/>',
        *_legend(),
    ]
    for index, (title, panel) in enumerate(panels.items()):
        row, column = divmod(index, COLUMNS)
        parts.append(f'<g transform="translate({LEFT + column * PITCH_X} {TOP + row * PITCH_Y})">')
        parts += [*_panel(title, panel, noise, has_scale=column == 0), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _legend() -> Iterator[str]:
    for index, (label, colour, dashes) in enumerate(SERIES.values()):
        row, column = divmod(index, COLUMNS - 1)
        x, y = LEFT + column * PITCH_X, 18 + 18 * row
        yield f'<path d="M{x} {y}h18" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"/>'
        yield f'<text x="{x + 22}" y="{y + 4}">{label}</text>'
    x = LEFT + (COLUMNS - 1) * PITCH_X
    yield f'<path d="M{x} 18h18" stroke="{NOISE}" stroke-width="12"/>'
    yield f'<text x="{x + 22}" y="22">stalls of an idle loop (noise)</text>'


def _y(microseconds: float) -> int:
    return round(HEIGHT * max(0, 1 - math.log10(max(microseconds, 1)) / (len(DECADES) - 1)))


def _panel(title: str, panel: Panel, noise: float, has_scale: bool) -> Iterator[str]:
    xs = {size: round(WIDTH * (index + 0.5) / len(panel)) for index, size in enumerate(panel)}
    yield f'<text x="{WIDTH // 2}" y="-8" text-anchor="middle">{title}</text>'
    yield f'<rect y="{_y(noise)}" width="{WIDTH}" height="{HEIGHT - _y(noise)}" fill="{NOISE}"/>'
    for decade, label in enumerate(DECADES):
        yield f'<path d="M0 {_y(10**decade)}h{WIDTH}" stroke="#ccc"/>'
        if has_scale:
            yield f'<text x="-6" y="{_y(10**decade) + 4}" text-anchor="end">{label}</text>'
    for size, x in xs.items():
        label = f"{size / 1e6:g}M" if size >= 1e6 else f"{size / 1e3:g}k"
        yield f'<text x="{x}" y="{HEIGHT + 14}" text-anchor="middle">{label}</text>'
    for name, (_, colour, dashes) in SERIES.items():
        points = [(xs[size], _y(row[name])) for size, row in panel.items() if name in row]
        path = " ".join(f"{x},{y}" for x, y in points)
        yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"/>'
        yield "".join(f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in points)
