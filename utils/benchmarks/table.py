"""Markdown tables whose rows appear as they are measured."""
from collections.abc import Sequence

from .runner import print_progress


class Table:
    def __init__(self, title: str, columns: Sequence[str]) -> None:
        self.title = title
        self.columns = columns
        self.rows: list[list[str]] = []

    def add_row(self, label: str, cells: dict[str, str]) -> None:
        """Columns that `cells` does not name stay empty."""
        self.rows.append([label, *(cells.get(column, "") for column in self.columns[1:])])
        print_progress(f"  {label}: " + ", ".join(f"{name} {cell}" for name, cell in cells.items()))

    def print_markdown(self) -> None:
        widths = [max(3, *map(len, column)) for column in zip(self.columns, *self.rows)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        print(f"\n### {self.title}\n")
        for label, *cells in (self.columns, rule, *self.rows):
            padded = [label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
            print(f"| {' | '.join(padded)} |", flush=True)
