"""Generates nests with an arbitrary structure."""
from .affine import Affine
from .builder import SIZES, Builder, choose_weighted
from .c_types import INT, UCHAR
from .program import (Array, Assign, Block, Declare, Element, Expression, Header, If, Index, Loop,
                      Scalar, Statement, ModuloSubscript)
from .tree import Scope

COUNTERS = "ijkl"
# Keeps the array count within the harness's MaxArrays after one more statement.
ARRAY_LIMIT = 7


class FreeForm:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.random = builder.random
        self.depth = choose_weighted(self.random, {1: 1, 2: 5, 3: 5, 4: 1.2})
        self.sizes = (self.random.choices(SIZES[:2], k=4)
                      if builder.sample_bool(0.3) else list(SIZES))
        # The probability that a statement reads a neighbour of an element that is written.
        self.dependence_probability = self.random.choice((0, 0, 0, 0.1, 0.4))
        self.inputs: list[Array] = []
        self.outputs: list[Element] = []
        self.totals: list[Scalar] = []
        self.sibling_count = 0

    def make_body(self) -> Block:
        loops = self.make_loops(())
        if not self.totals:
            return loops
        results = self.builder.make_array(1)
        return (*loops, *(Assign(results(index), total) for index, total in enumerate(self.totals)))

    def can_add_array(self) -> bool:
        return len(self.inputs) + len({output.array for output in self.outputs}) < ARRAY_LIMIT

    def make_header(self, scope: Scope) -> Header:
        header = self.builder.make_header(COUNTERS[len(scope)], self.sizes[len(scope)])
        while self.builder.sample_bool(0.22):
            header = self.builder.perturb_header(header, scope)
        return header

    def make_loops(self, scope: Scope) -> Block:
        """Returns a loop and, with low probability, a sibling loop."""
        header = self.make_header(scope)
        first = Loop(header, self.make_loop_body((*scope, header)))
        if self.sibling_count or not self.builder.sample_bool(0.12):
            return (first,)
        self.sibling_count += 1
        if self.builder.sample_bool(0.5):
            header = Header(header.counter + "2", header.lowers, header.uppers, header.step)
        inner = (*scope, header)
        second = Loop(header, self.make_loop_body(inner) if self.builder.sample_bool(0.4)
                      else (self.make_statement(inner),))
        return (first, second) if self.builder.sample_bool(0.5) else (second, first)

    def make_loop_body(self, scope: Scope) -> Block:
        builder = self.builder
        if len(scope) == self.depth:
            return self.make_innermost_body(scope)
        if builder.sample_bool(0.3 if len(scope) == self.depth - 1 else 0.05):
            return self.make_scalar_sum(scope)
        before = (self.make_statement(scope),) if builder.sample_bool(0.12) else ()
        loops = self.make_loops(scope)
        after = (self.make_statement(scope),) if builder.sample_bool(0.1) else ()
        return (*before, *loops, *after)

    def make_innermost_body(self, scope: Scope) -> Block:
        builder = self.builder
        if builder.sample_bool(0.12):
            temporary = builder.make_scalar()
            return (Declare(temporary,
                            self.make_value(scope)), *(self.make_statement(scope, temporary)
                                                       for _ in range(self.random.randint(1, 2))))
        if builder.sample_bool(0.06):
            self.totals.append(builder.make_scalar())
            return (Assign(self.totals[-1], self.make_value(scope),
                           self.random.choice(("+", "+", ""))), self.make_statement(scope))
        return tuple(
            self.make_statement(scope)
            for _ in range(choose_weighted(self.random, {1: 7, 2: 2, 3: 0.6})))

    def make_scalar_sum(self, scope: Scope) -> Block:
        builder = self.builder
        total = builder.make_scalar()
        start = builder.make_zero() if builder.sample_bool(0.7) else self.make_operand(scope)
        inner = scope
        while len(inner) < self.depth:
            inner = (*inner, self.make_header(inner))
        summing: Statement = self.add_optional_guard(Assign(total, self.make_value(inner), "+"),
                                                     inner)
        for header in reversed(inner[len(scope):]):
            summing = Loop(header, (summing,))
        if builder.sample_bool(0.15):
            self.totals.append(total)
            return Assign(total, start), summing, self.make_statement(scope, total)
        return Declare(total, start), summing, self.make_statement(scope, total)

    def make_statement(self, scope: Scope, *operands: Expression) -> Statement:
        target = self.make_target(scope)
        operator = choose_weighted(self.random, {"": 3, "+": 5, "-": 1, "*": 0.4})
        if len(target.subscripts) < len(scope) and self.builder.sample_bool(0.9):
            operator = operator or "+"
        value = (self.builder.make_expression(operands)
                 if operands and self.builder.sample_bool(0.6)
                 else self.make_value(scope, *operands, target=target))
        return self.add_optional_guard(Assign(target, value, operator), scope)

    def add_optional_guard(self, assignment: Assign, scope: Scope) -> Statement:
        if not self.builder.sample_bool(0.1):
            return assignment
        otherwise = ((Assign(assignment.target, self.make_operand(scope), "-"),)
                     if self.builder.sample_bool(0.3) else ())
        return If(self.builder.make_condition(scope, [self.make_operand(scope)]), (assignment,),
                  otherwise)

    def find_earlier_outputs(self, scope: Scope) -> list[Element]:
        indices = [header.index for header in scope]
        return [output for output in self.outputs
                if all(subscript in indices for subscript in output.subscripts)]

    def make_target(self, scope: Scope) -> Element:
        earlier = self.find_earlier_outputs(scope)
        if earlier and self.builder.sample_bool(0.4 if self.can_add_array() else 1):
            return self.random.choice(earlier)
        rank = len(scope) - self.builder.sample_bool((0, 0.25, 0.7, 0.8)[len(scope) - 1])
        target = self.builder.make_array(rank)(*self.make_indices(scope, rank))
        self.outputs.append(target)
        return self.builder.perturb_element(target,
                                            scope) if self.builder.sample_bool(0.08) else target

    def make_indices(self, scope: Scope, rank: int) -> list[Affine]:
        if rank > len(scope):
            return [header.index for header in self.random.choices(scope, k=rank)]
        depths = self.random.sample(range(len(scope)), rank)
        return [scope[depth].index
                for depth in (depths if self.builder.sample_bool(0.25) else sorted(depths))]

    def make_value(self, scope: Scope, *given: Expression,
                   target: Element | None = None) -> Expression:
        operands = [
            *given, *(self.make_operand(scope)
                      for _ in range(choose_weighted(self.random, {1: 2, 2: 6, 3: 2, 4: 0.5})))]
        if target and self.builder.sample_bool(self.dependence_probability):
            operands.append(self.builder.perturb_element(target, scope))
        if self.builder.sample_bool(0.06):
            operands.append(Index(self.random.choice(scope).index))
        return self.builder.make_expression(operands)

    def make_operand(self, scope: Scope) -> Element:
        builder = self.builder
        earlier = self.find_earlier_outputs(scope)
        if earlier and builder.sample_bool(0.05 + self.dependence_probability / 2):
            output = self.random.choice(earlier)
            return builder.perturb_element(output, scope) if self.dependence_probability else output
        if not self.inputs or self.can_add_array() and builder.sample_bool(0.7):
            rank = min(len(scope), choose_weighted(self.random, {1: 2, 2: 7, 3: 1.5}))
            array = builder.make_array(rank)
            self.inputs.append(array)
        else:
            array = self.random.choice(self.inputs)
        element = array(*self.make_indices(scope, array.rank))
        if self.can_add_array() and builder.sample_bool(0.025):
            table = builder.make_array(1, self.random.choice((INT, UCHAR)))
            self.inputs.append(table)
            return array(ModuloSubscript(table(*self.make_indices(scope, 1)), 8),
                         *element.subscripts[1:])
        return builder.perturb_element(element, scope) if builder.sample_bool(0.25) else element


def generate_free_form(builder: Builder) -> Block:
    return FreeForm(builder).make_body()
