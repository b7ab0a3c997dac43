"""Infers the types and magnitudes of expressions, to rule out signed overflow."""
from dataclasses import dataclass

from .affine import Affine
from .c_types import DOUBLE, INT, ULONG, CType, get_common_type, get_unsigned_type
from .program import (ERRNO, AffineTest, Assign, Binary, Call, Declare, Element, Expression, Hash,
                      Index, Layout, Literal, Program, Scalar, Select)
from .ranges import count_iterations, compute_trip_bounds
from .tree import Scope, list_assignments, find_free_scalars

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
INTEGER_OPERATORS = ("&", "|", "^", "%", ">>")
# The harness fills int and long arrays with values up to this.
INITIAL_MAGNITUDE = 15
# No counter, size or sum of them exceeds this.
INDEX_MAGNITUDE = 1 << 20
# A floating-point value is converted to an integer only up to this magnitude.
CONVERSION_MAGNITUDE = 100
ERRNO_MAGNITUDE = 255
ALIASING_ROWS = (Layout.LEADING_DIMENSION, Layout.SHORT_ROWS, Layout.ROW_POINTERS, Layout.OBJECT)


@dataclass(frozen=True)
class Value:
    type: CType
    # Only meaningful for integers.
    magnitude: int = 0


def make_unbounded_value(type: CType) -> Value:
    return Value(type, type.max_value + 1)


def convert_to_integer(value: Value) -> Value:
    return Value(INT, CONVERSION_MAGNITUDE) if value.type.floating else value


def combine_values(operator: str, left: Value, right: Value) -> Value:
    """The result is unsigned where the signed operation could overflow."""
    if operator in COMPARISONS:
        return Value(INT, 1)
    if operator in INTEGER_OPERATORS:
        left, right = convert_to_integer(left), convert_to_integer(right)
    type = (get_common_type(left.type) if operator == ">>"
            else get_common_type(left.type, right.type))
    if operator == "pow" and not type.floating:
        type = DOUBLE
    if not type.can_overflow:
        return make_unbounded_value(type)
    if operator not in ("+", "-", "*"):
        slack = 2 if operator in ("&", "|", "^") else 1
        return Value(type, slack * max(left.magnitude, right.magnitude))
    magnitude = (left.magnitude * right.magnitude if operator == "*"
                 else left.magnitude + right.magnitude)
    if magnitude <= type.max_value:
        return Value(type, magnitude)
    return make_unbounded_value(get_unsigned_type(type))


def get_variable_name(variable: Element | Scalar) -> str:
    return variable.array.name if isinstance(variable, Element) else variable.name


class Arithmetic:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.stores = list_assignments(program.body)
        self.parameters = [scalar for scalar in find_free_scalars(program.body) if scalar != ERRNO]
        self.variables = {ERRNO.name: Value(INT, ERRNO_MAGNITUDE)}

    def analyze_expression(self, expression: Expression) -> Value:
        match expression:
            case Literal(value, type):
                return Value(get_common_type(type), abs(int(value)))
            case Index():
                return Value(INT, INDEX_MAGNITUDE)
            case Hash():
                return make_unbounded_value(ULONG)
            case AffineTest():
                return Value(INT, 1)
            case Binary(operator, left, right):
                return combine_values(operator, self.analyze_expression(left),
                                      self.analyze_expression(right))
            case Select(_, chosen, otherwise):
                return combine_values("max", self.analyze_expression(chosen),
                                      self.analyze_expression(otherwise))
            case Call(_, argument):
                type = self.analyze_expression(argument).type
                return Value(type if type.floating else DOUBLE)
        assert isinstance(expression, (Element, Scalar))
        return self.analyze_variable(expression)

    def analyze_variable(self, variable: Element | Scalar) -> Value:
        name = get_variable_name(variable)
        if name not in self.variables:
            type = variable.array.type if isinstance(variable, Element) else variable.type
            # The conservative value that a cyclic dependence on this variable gets.
            self.variables[name] = make_unbounded_value(type)
            if type.can_overflow:
                magnitude = self.compute_accumulated_magnitude(name)
                if magnitude is not None and magnitude <= type.max_value:
                    self.variables[name] = Value(type, magnitude)
        return self.variables[name]

    def compute_accumulated_magnitude(self, name: str) -> int | None:
        start, growth = INITIAL_MAGNITUDE, 0
        for store, scope in self.stores:
            if get_variable_name(store.target) != name:
                continue
            magnitude = convert_to_integer(self.analyze_expression(store.value)).magnitude
            if isinstance(store, Declare) or not store.operator:
                start = max(start, magnitude)
            elif store.operator in ("+", "-"):
                growth += magnitude * self.count_element_updates(store, scope)
            else:
                return None
        return start + growth

    def count_element_updates(self, store: Assign, scope: Scope) -> int:
        target = store.target
        separate: list[Affine] = []
        if isinstance(target, Element) and target.array.layout not in ALIASING_ROWS:
            separate = [header.index for header in scope if header.index in target.subscripts]
        elif isinstance(target, Scalar) and target not in self.parameters:
            depth = min(len(enclosing_scope) for other, enclosing_scope in self.stores
                        if isinstance(other, Declare) and other.target == target)
            separate = [header.index for header in scope[:depth]]
        trips = [trip for header, trip in zip(scope, compute_trip_bounds(scope))
                 if header.index not in separate]
        return max(count_iterations(trips, case.values) for case in self.program.cases)
