"""Draws one run's leads as SVG: a bar for each part, on a logarithmic axis."""

import math
from collections.abc import Mapping

LEFT, TOP, ROW, OCTAVE = 130, 26, 20, 64
# The axis, in doublings. A longer bar is cut short, and keeps its label.
LOWEST, HIGHEST = -1, 7
AHEAD, BEHIND = "#4292c6", "#d94801"


def draw(leads: Mapping[str, float]) -> str:
    width, height = _x(2**HIGHEST) + 60, TOP + ROW * len(leads) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif"'
        ' font-size="12"><rect width="100%" height="100%" fill="white"/>'
    ]
    for doublings in range(LOWEST, HIGHEST + 1):
        x = _x(2.0**doublings)
        parts.append(f'<path d="M{x} {TOP - 4}V{height - 4}" stroke="{"#333" if doublings == 0 else "#ddd"}"/>')
        parts.append(f'<text x="{x}" y="{TOP - 10}" text-anchor="middle">{2.0**doublings:g}x</text>')
    for row, (part, lead) in enumerate(leads.items()):
        y, (start, end) = TOP + ROW * row, sorted([_x(1), _x(lead)])
        colour = AHEAD if lead >= 1 else BEHIND
        parts.append(f'<text x="{LEFT - 16}" y="{y + 14}" text-anchor="end">{part}</text>')
        parts.append(f'<rect x="{start}" y="{y + 3}" width="{end - start}" height="{ROW - 6}" fill="{colour}"/>')
        parts.append(f'<text x="{end + 5}" y="{y + 14}">{lead:.3g}</text>')
    return "\n".join([*parts, "</svg>\n"])


def _x(lead: float) -> int:
    return LEFT + round(OCTAVE * (min(max(math.log2(lead), LOWEST), HIGHEST) - LOWEST))
