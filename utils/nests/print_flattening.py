"""Prints perfectly nested loops as one loop over a flat index, in the same order."""
from .affine import ZERO
from .print_indices import IndexPrinter, format_min_max, parenthesize
from .program import Decoding, Flattening, Header, Loop

SHARE_COUNT = 3
BLOCK_SIZE = 48


def collect_flattened_loops(loop: Loop, flattening: Flattening) -> list[Loop]:
    """Returns the rectangular nest that starts at `loop`, outermost first."""
    loops: list[Loop] = []
    while len(loops) < flattening.max_depth and not loop.header.trim:
        names = {name for bound in loop.header.lowers + loop.header.uppers for name in bound.names}
        if loops and loop.directives or any(outer.header.counter in names for outer in loops):
            break
        loops.append(loop)
        if len(loop.body) != 1 or not isinstance(loop.body[0], Loop):
            break
        loop = loop.body[0]
    return loops


class FlatLoopPrinter:
    def __init__(self, loops: list[Loop], flattening: Flattening, indices: IndexPrinter) -> None:
        self.headers = [loop.header for loop in loops]
        self.decoding = flattening.decoding
        self.type = flattening.type.name
        # A directive has to precede the flat loop itself.
        self.has_shares = flattening.has_shares and not loops[0].directives
        self.indices = indices
        self.index = f"flat_{self.headers[0].counter}"
        self.extents = [f"({self.type}){self.format_trip_count(header)}" for header in self.headers]
        self.digits = [f"digit_{header.counter}" for header in self.headers]

    def format_bounds(self, header: Header) -> tuple[str, str]:
        lower, upper = (
            parenthesize(format_min_max(operator, [self.indices.format_affine(bound, signed=True)
                                                   for bound in bounds]))
            for operator, bounds in ((">", header.lowers), ("<", header.uppers)))
        return lower, upper

    def format_trip_count(self, header: Header) -> str:
        length = header.uppers[0] - header.lowers[0]
        if (header.step == 1 and len(header.lowers + header.uppers) == 2
                and self.indices.is_never_negative(length)):
            return parenthesize(self.indices.format_affine(length))
        lower, upper = self.format_bounds(header)
        return f"({upper} > {lower} ? ({upper} - {lower} - 1) / {header.step} + 1 : 0)"

    def format_stride(self, level: int) -> str:
        """The product of the extents from `level` inwards."""
        return parenthesize(" * ".join(self.extents[level:]) or "1")

    def format_digit(self, level: int) -> str:
        if self.decoding is Decoding.SUBTRACTION:
            rest = " - ".join([self.index, *(f"{digit} * {self.format_stride(outer + 1)}"
                                             for outer, digit in enumerate(self.digits[:level]))])
            return f"({rest}) / {self.format_stride(level + 1)}"
        if self.decoding is Decoding.REMAINDER_FIRST and level:
            return f"{self.index} % {self.format_stride(level)} / {self.format_stride(level + 1)}"
        quotient = " / ".join([self.index, *reversed(self.extents[level + 1:])])
        return f"{quotient} % {self.extents[level]}" if level else quotient

    def format_counter(self, header: Header, digit: str) -> str:
        lower, upper = self.format_bounds(header)
        if header.descending:
            return f"{upper} - 1 - {header.step} * (long){digit}"
        if header.lowers == (ZERO,):
            return f"{header.step} * {digit}"
        return f"{lower} + {header.step} * (long){digit}"

    def format_head(self) -> list[str]:
        """The loops before the body's opening brace."""
        index, total = self.index, self.format_stride(0)
        if self.decoding is Decoding.LAUNCH_GRID:
            return [f"for ({self.type} block = 0; block < ({total} + {BLOCK_SIZE - 1}) / "
                    f"{BLOCK_SIZE}; block++)",
                    f"for ({self.type} thread = 0; thread < {BLOCK_SIZE}; thread++)"]
        lines, begin, end = [], "0", total
        if self.has_shares:
            lines = [f"for (int share = 0; share < {SHARE_COUNT}; share++)"]
            begin, end = (f"({self.type})({total} * {share} / {SHARE_COUNT})"
                          for share in ("share", "(share + 1)"))
        variables = [f"{index} = {begin}"]
        if self.decoding is Decoding.CARRIES:
            variables += [f"{digit} = {index} ? {self.format_digit(level)} : 0"
                          for level, digit in enumerate(self.digits)]
        return [*lines, f"for ({self.type} {', '.join(variables)}; {index} < {end}; {index}++)"]

    def format_prologue(self) -> tuple[list[str], IndexPrinter]:
        """Returns the declarations of the original counters, and the indices after them."""
        lines, indices = [], self.indices
        if self.decoding is Decoding.LAUNCH_GRID:
            lines += [f"{self.type} {self.index} = block * {BLOCK_SIZE} + thread;",
                      f"if ({self.index} >= {self.format_stride(0)}) continue;"]
        for level, (header, digit) in enumerate(zip(self.headers, self.digits)):
            if self.decoding is not Decoding.CARRIES:
                lines.append(f"{self.type} {digit} = {self.format_digit(level)};")
            type = indices.choose_counter_type(header)
            lines.append(f"{type.name} {header.counter} = {self.format_counter(header, digit)};")
            indices = indices.enter_loop(header, type)
        return lines, indices

    def format_epilogue(self) -> list[str]:
        if self.decoding is not Decoding.CARRIES:
            return []
        carry = f"++{self.digits[0]};"
        for digit, extent in zip(self.digits[1:], self.extents[1:]):
            carry = f"if (++{digit} == {extent}) {{ {digit} = 0; {carry} }}"
        return [carry]
