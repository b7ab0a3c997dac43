"""A bar chart of speed-ups, as SVG."""
from collections.abc import Mapping
from math import log2
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

# In pixels.
ROW_HEIGHT, LABEL_WIDTH, DOUBLING_WIDTH, MARGIN = 18, 220, 56, 48
# The exponents of 2 that label the axis.
POWERS = range(-1, 9)


def draw_chart(speed_ups: Mapping[str, float], title: str, path: Path) -> None:
    """Bars start at 1, on a logarithmic axis."""
    def compute_x(power: float) -> float:
        return round(LABEL_WIDTH + DOUBLING_WIDTH * (power - POWERS.start), 1)

    def add_element(tag: str, text: str = "", **attributes: object) -> None:
        SubElement(svg, tag, {name.replace("_", "-"): str(value)
                              for name, value in attributes.items()}).text = text

    bottom = MARGIN + ROW_HEIGHT * len(speed_ups)
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif",
                          "font-size": "12", "width": str(compute_x(POWERS.stop)),
                          "height": str(bottom + MARGIN // 2)})
    add_element("rect", width="100%", height="100%", fill="white")
    add_element("text", title, x=LABEL_WIDTH, y=MARGIN // 2, font_weight="bold")
    for power in POWERS:
        add_element("line", x1=compute_x(power), x2=compute_x(power), y1=MARGIN, y2=bottom,
                    stroke="lightgray" if power else "black")
        add_element("text", f"{2 ** power:g}", x=compute_x(power), y=bottom + ROW_HEIGHT,
                    text_anchor="middle")
    for row, (name, speed_up) in enumerate(speed_ups.items()):
        top = MARGIN + ROW_HEIGHT * row
        left, right = sorted((compute_x(0), compute_x(log2(speed_up))))
        add_element("text", name, x=LABEL_WIDTH - 8, y=top + 13, text_anchor="end")
        add_element("rect", x=left, y=top + 2, width=round(right - left, 1), height=ROW_HEIGHT - 4,
                    fill="steelblue")
        add_element("text", f"{speed_up:.1f}", x=right + 4, y=top + 13)
    indent(svg)
    ElementTree(svg).write(path, encoding="unicode")
