"""Prints affine functions and loop headers so that nothing in them wraps around."""
from dataclasses import dataclass, field, replace

from .affine import ZERO, Affine, compute_envelope
from .c_types import INT, LONG, CType
from .program import Case, BoundarySubscript, Hash, Header
from .ranges import compute_upper_bound, compute_lower_bound, is_never_negative
from .tree import Scope


def parenthesize(text: str) -> str:
    return f"({text})" if " " in text else text


def format_min_max(operator: str, texts: list[str]) -> str:
    """Formats the minimum of `texts` if `operator` is "<", and the maximum if it is ">"."""
    first, *others = texts
    if not others:
        return first
    rest = format_min_max(operator, others)
    return f"({first} {operator} {rest} ? {first} : {rest})"


@dataclass(frozen=True)
class IndexPrinter:
    """The sizes and the counters in scope at one point of a kernel."""
    types: dict[str, CType]
    cases: tuple[Case, ...]
    scope: Scope = ()
    # The initial value of each counter that is a pointer.
    origins: dict[str, str] = field(default_factory=dict)
    # For each size that is loaded from memory, the expression that loads it.
    loads: dict[str, str] = field(default_factory=dict)

    def enter_loop(self, header: Header, type: CType, origin: str | None = None) -> "IndexPrinter":
        return replace(self, types=self.types | {header.counter: type},
                       scope=(*self.scope, header),
                       origins=self.origins | ({header.counter: origin} if origin else {}))

    def is_never_negative(self, function: Affine) -> bool:
        return is_never_negative(function, self.scope)

    def has_unsigned(self, *functions: Affine) -> bool:
        return any(self.types[name].wraps for function in functions for name in function.names)

    def has_negative(self, *functions: Affine) -> bool:
        return any(
            function.get_coefficient(header.counter) and not self.is_never_negative(header.index)
            for function in functions for header in self.scope)

    def format_affine(self, function: Affine, signed: bool = False) -> str:
        """Positive terms come first, so no partial sum of a nonnegative total wraps around."""
        signed = signed or self.has_unsigned(function) and (
            self.has_negative(function) or not self.is_never_negative(function))
        terms = []
        for name, factor in function.terms:
            if name in self.origins:
                name = f"({name} - {self.origins[name]})"
            else:
                name = "(long)" * (signed and self.types[name].wraps) + self.loads.get(name, name)
            terms.append((factor < 0, name if abs(factor) == 1 else f"{abs(factor)} * {name}"))
        if function.constant or not terms:
            terms.append((function.constant < 0, str(abs(function.constant))))
        terms.sort(key=lambda term: term[0])
        text = " ".join(f"{'-' if negative else '+'} {term}" for negative, term in terms)
        return text[2:] if text[0] == "+" else "-" + text[2:]

    def format_comparison(self, left: Affine, operator: str, right: Affine) -> str:
        signed = self.has_negative(left, right)
        if self.has_unsigned(left, right) and not signed:
            left, right = compute_envelope([left - right]), compute_envelope([right - left])
        return f"{self.format_affine(left, signed)} {operator} {self.format_affine(right, signed)}"

    def format_bound(self, operator: str, functions: list[Affine]) -> str:
        signed = not all(self.is_never_negative(function) for function in functions)
        return format_min_max(operator,
                              [self.format_affine(function, signed) for function in functions])

    def format_hash(self, value: Hash) -> str:
        offset, multiplier = parenthesize(self.format_affine(value.offset)), f"{value.multiplier}ul"
        wrapped = (f"(seed + {offset}) * {multiplier}" if value.adds_first
                   else f"seed * {multiplier} + {offset}")
        return f"(({wrapped}) {value.operator} {value.operand}ul)"

    def format_boundary_subscript(self, subscript: BoundarySubscript) -> str:
        value, size = subscript.value, subscript.size
        if subscript.edges == "periodic":
            # The size is at least 1.
            if self.is_never_negative(value + 1):
                dividend = value if self.is_never_negative(value) else value + size
                return " % ".join(parenthesize(self.format_affine(operand))
                                  for operand in (dividend, size))
            length = parenthesize(self.format_affine(size, True))
            text = parenthesize(self.format_affine(value, True))
            return f"({text} % {length} + {length}) % {length}"
        text, last = self.format_affine(value, True), self.format_affine(size - 1, True)
        below, above = (self.format_affine(image, True)
                        for image in subscript.get_boundary_values())
        inside = (text if self.is_never_negative(size - 1 - value)
                  else f"({text} > {last} ? {above} : {text})")
        return inside if self.is_never_negative(value) else f"({text} < 0 ? {below} : {inside})"

    def choose_counter_type(self, header: Header) -> CType:
        """Returns `header.type` if it can represent every counter value, else a signed type."""
        below = header.step if header.descending and not self.decrements_in_test(header) else 0
        floors = [lower - below for lower in header.lowers]
        if header.descending:
            floors += [upper - min(below, 1) for upper in header.uppers]
        if not header.type.signed and not all(self.is_never_negative(floor) for floor in floors):
            return LONG if header.type.bits == 64 else INT
        reaches = [
            compute_bound(bound, self.scope) for bound in header.lowers + header.uppers
            for compute_bound in (compute_lower_bound,
                                  compute_upper_bound)] if header.type.bits < 32 else []
        if any(abs(reach.evaluate(case.values)) + header.step >= header.type.max_value
               for reach in reaches for case in self.cases):
            return INT
        return header.type

    def decrements_in_test(self, header: Header) -> bool:
        """Whether to write `i-- > 0`, the way to count an unsigned counter down to zero."""
        return (header.descending and header.type.wraps and header.step == 1
                and header.lowers == (ZERO,) and all(map(self.is_never_negative, header.uppers)))

    def format_loop_control(self, header: Header, type: CType) -> str:
        """Formats a `for` statement's initializer without its type, exit test and increment."""
        counter = header.counter
        if self.decrements_in_test(header):
            return f"{counter} = {self.format_bound('<', list(header.uppers))}; {counter}-- > 0;"
        if header.descending:
            start = self.format_bound("<", [upper - 1 for upper in header.uppers])
            sign, ends = "-", [lower - 1 for lower in header.lowers]
        else:
            start = self.format_bound(">", list(header.lowers))
            sign, ends = "+", list(header.uppers)
        advance = counter + (sign * 2 if header.step == 1 else f" {sign}= {header.step}")
        if header.trim and not header.descending:
            end = format_min_max("<", [self.format_affine(end, signed=True) for end in ends])
            test = f"(long){counter} < {end} - (long){self.format_hash(header.trim)}"
        else:
            test = self.format_loop_test(header, type, ends)
        return f"{counter} = {start}; {test}; {advance}"

    def format_loop_test(self, header: Header, type: CType, ends: list[Affine]) -> str:
        strict = ">" if header.descending else "<"
        operator = strict
        if header.test == "<=":
            operator += "="
            ends = [end + (1 if header.descending else -1) for end in ends]
        elif (header.test == "!=" and header.step == 1 and len(header.lowers + header.uppers) == 2
              and self.is_never_negative(header.uppers[0] - header.lowers[0])):
            operator = "!="
        # The exit test also evaluates the first counter value outside the iteration range.
        last = header.lowers[0] - (header.step if header.descending else 0)
        starts = [upper - 1 for upper in header.uppers] if header.descending else []
        may_be_negative = not all(self.is_never_negative(value) for value in (last, *starts))
        tested = self.enter_loop(replace(header, lowers=(ZERO - may_be_negative,)), type)
        if len(ends) == 1:
            return tested.format_comparison(header.index, operator, ends[0])
        signed = may_be_negative or not all(self.is_never_negative(end) for end in ends)
        limit = format_min_max(strict, [self.format_affine(end, signed) for end in ends])
        return f"{tested.format_affine(header.index, signed)} {operator} {limit}"
