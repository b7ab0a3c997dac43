"""Random parts of a program: arrays, loop headers and expressions."""
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from .affine import ZERO, Affine, make_constant, make_variable
from .arithmetic import COMPARISONS
from .c_types import (ALL_TYPES, CHAR, DOUBLE, FLOAT, INT, INTEGERS, LONG, SHORT, UCHAR, UINT,
                      ULONG, USHORT, CType)
from .program import (SIZE_NAMES, AffineTest, Array, Binary, Call, Element, Expression, Header,
                      Index, Layout, Literal, Loop, Scalar, Select, Statement, ModuloSubscript)
from .tree import Scope

T = TypeVar("T")
SIZES = M, N, P, Q = tuple(make_variable(name) for name in SIZE_NAMES)
ELEMENT_TYPES = {DOUBLE: 12, FLOAT: 10, INT: 4, UINT: 2, LONG: 1, ULONG: 1, SHORT: 1, USHORT: 0.5,
                 CHAR: 0.5, UCHAR: 1}
LAYOUTS = {Layout.FLAT: 12, Layout.LEADING_DIMENSION: 5, Layout.VARIABLE_LENGTH: 6,
           Layout.FIXED: 2, Layout.ROW_POINTERS: 2, Layout.OBJECT: 2, Layout.SHORT_ROWS: 0.5}
MATRIX_LAYOUTS = (Layout.ROW_POINTERS, Layout.OBJECT)


def choose_weighted(random: Random, weights: Mapping[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]


def make_nest(headers: Sequence[Header], *body: Statement) -> Statement:
    inner = (make_nest(headers[1:], *body),) if headers[1:] else body
    return Loop(headers[0], inner)


class Builder:
    def __init__(self, random: Random, cxx: bool, floating: bool = False) -> None:
        self.random = random
        self.type = random.choice(
            (DOUBLE, FLOAT)) if floating else choose_weighted(random, ELEMENT_TYPES)
        self.mixes_types = self.sample_bool(0.2)
        self.size_type = choose_weighted(random, {INT: 6, LONG: 1.5, ULONG: 2, UINT: 1})
        self.layouts = {layout: weight for layout, weight in LAYOUTS.items()
                        if not (cxx and layout is Layout.VARIABLE_LENGTH)}
        self.layout = choose_weighted(random, self.layouts)
        self.array_names = list("abcdefghrsuvwxyz")
        self.scalar_count = 0

    def sample_bool(self, probability: float) -> bool:
        return self.random.random() < probability

    def choose_element_type(self) -> CType:
        if not (self.mixes_types and self.sample_bool(0.5)):
            return self.type
        return self.random.choice(ALL_TYPES if self.sample_bool(0.3) else
                                  (DOUBLE, FLOAT) if self.type.floating else INTEGERS)

    def make_array(self, rank: int, type: CType | None = None, dominant: bool = False) -> Array:
        layout = choose_weighted(self.random,
                                 self.layouts) if self.sample_bool(0.15) else self.layout
        if rank == 1 or rank > 2 and layout in MATRIX_LAYOUTS:
            layout = Layout.FLAT
        return Array(self.array_names.pop(0), type or self.choose_element_type(), rank, layout,
                     dominant)

    def make_scalar(self, type: CType | None = None) -> Scalar:
        self.scalar_count += 1
        return Scalar(f"t{self.scalar_count}", type or self.choose_element_type())

    def make_literal(self) -> Literal:
        values = (0.25, 0.5, 0.75, 1.25, -0.5, 2) if self.type.floating else (1, 2, 3, 5, 7)
        return Literal(self.random.choice(values), self.type)

    def make_zero(self) -> Literal:
        return Literal(0, self.type)

    def make_coefficient(self) -> Expression:
        return self.make_scalar(self.type) if self.sample_bool(0.5) else self.make_literal()

    def make_header(self, counter: str, upper: Affine, lower: Affine = ZERO) -> Header:
        """Returns an ascending unit-step header with a random counter type and exit test."""
        type = self.size_type
        if self.sample_bool(0.12):
            type = self.random.choice(INTEGERS)
        return Header(counter, (lower,), (upper,), type=type,
                      uses_pointer_counter=self.sample_bool(0.06),
                      test=choose_weighted(self.random, {"<": 8, "<=": 1, "!=": 1}))

    def perturb_header(self, header: Header, scope: Scope) -> Header:
        """Returns `header` with another bound, step or direction."""
        random = self.random
        other = (random.choice(scope).index if scope and self.sample_bool(0.8)
                 else random.choice(SIZES))
        offset = random.choice((0, 0, 1, 1, -1, 2, 5))
        return random.choice((
            replace(header, lowers=(make_constant(random.choice((1, 1, 2, 3, -1, -4))),)),
            replace(header, uppers=(header.uppers[0] + random.choice((-2, -1, 1)),)),
            replace(header, uppers=(make_constant(random.choice((1, 2, 3, 4, 8, 17, 32, 50))),)),
            replace(header, step=random.choice((2, 2, 3, 4))),
            replace(header, descending=not header.descending),
            replace(header, lowers=(other + offset,)),
            replace(header, uppers=(other + offset,)),
            replace(header, uppers=(header.uppers[0], other + random.choice((1, 4, 20)))),
            replace(header, lowers=(header.lowers[0], other - random.choice((0, 3, 20)))),
        ))

    def perturb_element(self, element: Element, scope: Scope) -> Element:
        """Returns `element` with one subscript changed, or all of them reversed."""
        random = self.random
        subscripts = list(element.subscripts)
        index = random.randrange(len(subscripts))
        old = subscripts[index]
        if not isinstance(old, Affine) or not scope:
            return element
        other = random.choice(scope)
        kind = choose_weighted(
            random, {
                "offset": 6, "transpose": 2, "sum": 2, "stride": 1.5, "mirror": 1, "counter": 1.5,
                "constant": 0.7, "parity": 0.3})
        if kind == "transpose":
            subscripts.reverse()
        else:
            subscripts[index] = ModuloSubscript(Index(old), 2) if kind == "parity" else {
                "offset": old + random.choice((-2, -1, -1, 1, 1, 3)),
                "sum": old + other.index * random.choice((1, 1, -1)),
                "stride": old * random.choice((2, 2, 3)) + random.choice((0, 1)),
                "mirror": other.uppers[0] - 1 - other.index,
                "counter": other.index,
                "constant": make_constant(random.choice((0, 1))),
            }[kind]
        return element.array(*subscripts)

    def make_expression(self, operands: Sequence[Expression]) -> Expression:
        """Returns an expression that uses each of `operands`, in order."""
        random = self.random
        if len(operands) == 1:
            return self.add_unary_operation(operands[0]) if self.sample_bool(0.2) else operands[0]
        split = random.randrange(1, len(operands))
        left, right = self.make_expression(operands[:split]), self.make_expression(operands[split:])
        operator = self.choose_operator()
        if operator == "/" and self.type.floating:
            return self.make_quotient(left, right)
        return Binary(operator, left, right)

    def choose_operator(self) -> str:
        weights = {"+": 6, "*": 7, "-": 3, "min": 0.6, "max": 0.6, "/": 0.7}
        if not self.type.floating:
            weights |= {"&": 0.5, "|": 0.5, "^": 1, ">>": 0.5, "%": 0.4}
        return choose_weighted(self.random, weights)

    def make_quotient(self, dividend: Expression, divisor: Expression) -> Expression:
        if self.sample_bool(0.5):
            return dividend / (Call("fabs", divisor) + Literal(1, self.type))
        return Select(Binary("!=", divisor, self.make_zero()), dividend / divisor, dividend)

    def add_unary_operation(self, value: Expression) -> Expression:
        choices: list[Expression] = [
            self.make_coefficient() * value,
            self.make_literal() * value, value + self.make_literal(),
            Binary("max", value, self.make_zero()),
            Select(Binary(">", value, self.make_literal()), value,
                   self.make_literal() - value)]
        if self.type.floating:
            choices += [Call("fabs", value), Call("sqrt", Call("fabs", value)),
                        Call(self.random.choice(("fmin", "fmax", "fmin", "fmax", "sqrt")), value)]
        return self.random.choice(choices)

    def make_condition(self, scope: Scope, operands: Sequence[Expression]) -> Expression:
        random = self.random
        operator = random.choice(COMPARISONS)
        if not scope or self.sample_bool(0.5):
            return Binary(random.choice(("<", ">", "!=")), random.choice(operands),
                          random.choice((self.make_zero(), self.make_literal())))
        first, second = random.choice(scope), random.choice(scope)
        if self.sample_bool(0.15):
            return Binary("&", Index(first.index + second.index + 1), Literal(1, INT))
        bound = (random.choice((make_constant(2), first.uppers[0] - 2, Q)) if first == second
                 else second.index + random.choice((0, 0, 1, -3)))
        return AffineTest(operator, first.index, bound)
