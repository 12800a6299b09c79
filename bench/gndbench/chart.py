"""The chart: our CPU and memory as fractions of DuckDB's, with the targets."""

from collections.abc import Iterator
from html import escape

from gndbench.figures import Figure, Measure
from gndbench.table import amount

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 250, 190, 64, 28
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff } .CPU { fill: #0969da } .memory { fill: #8c959f }
line { stroke: #1f2328 } .peer { stroke-dasharray: 3 3 }
.target { stroke: #bc4c00; stroke-width: 3 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } line { stroke: #e6edf3 }
  .CPU { fill: #4493f8 } .memory { fill: #656c76 } .target { stroke: #f0883e }
}"""
TITLE = "gnd's cost as a fraction of DuckDB's on one thread"


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(content)}</text>'


def upright(kind: str, x: float, top: float, bottom: float) -> str:
    return f'<line class="{kind}" x1="{x:.1f}" x2="{x:.1f}" y1="{top}" y2="{bottom}"/>'


def svg(figures: list[Figure]) -> Iterator[str]:
    bars = [(it, it.at_most) for it in figures if it.at_most and it.measure is not Measure.WALL]
    scale = (WIDTH - LEFT - RIGHT) / max(1, *(max(it.ratio, most) for it, most in bars))
    bottom = TOP + ROW * len(bars)
    size = f'width="{WIDTH}" height="{bottom + 16}" viewBox="0 0 {WIDTH} {bottom + 16}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">'
    yield f"<title>{escape(TITLE)}</title><style>{STYLE}</style>"
    yield '<rect class="page" width="100%" height="100%"/>'
    yield text(12, 24, f"{TITLE}. Shorter is better; an orange mark is the target.")
    for index, (figure, most) in enumerate(bars):
        y, kind = TOP + ROW * index, figure.measure.value
        yield text(LEFT - 10, y + 18, f"{figure.case}, {kind}", "end")
        bar = f'x="{LEFT}" y="{y + 5}" width="{figure.ratio * scale:.1f}" height="{ROW - 10}"'
        yield f'<rect class="{kind}" {bar}/>'
        yield upright("target", LEFT + most * scale, y + 2, y + ROW - 2)
        pair = " / ".join(amount(figure.measure, it) for it in (figure.first, figure.second))
        yield text(WIDTH - RIGHT + 12, y + 18, f"{figure.ratio:.2f} ({pair})")
    yield upright("peer", LEFT + scale, TOP - 6, bottom)
    yield text(LEFT + scale, TOP - 12, "DuckDB = 1", "middle")
    yield "</svg>"
