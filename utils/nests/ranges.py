"""Bounds on affine functions inside loops, as functions of the sizes."""
from collections.abc import Mapping
from math import prod

from .affine import Affine
from .program import BoundarySubscript
from .tree import Scope


def compute_upper_bound(function: Affine, scope: Scope) -> Affine:
    for header in reversed(scope):
        rises = function.get_coefficient(header.counter) > 0
        function = function.substitute_variable(header.counter,
                                                header.uppers[0] - 1 if rises else header.lowers[0])
    return function


def compute_lower_bound(function: Affine, scope: Scope) -> Affine:
    return compute_upper_bound(function * -1, scope) * -1


def is_never_negative(function: Affine, scope: Scope) -> bool:
    return compute_lower_bound(function, scope).is_nonnegative()


def can_fold(subscript: BoundarySubscript, scope: Scope) -> bool:
    """Whether a loop in `scope` proves the size positive. If not, no boundary condition applies."""
    # Clang 22's vectorizer miscompiles `a[(j + 1) % 16]` in a loop of 16 iterations.
    if not subscript.size.terms and subscript.size.constant.bit_count() == 1:
        return False
    return any(is_never_negative(subscript.size - (header.uppers[0] - header.lowers[0]), ())
               for header in scope)


def compute_trip_bounds(scope: Scope) -> list[Affine]:
    return [compute_upper_bound(header.uppers[0] - header.lowers[0], scope[:depth])
            for depth, header in enumerate(scope)]


def count_iterations(trips: list[Affine], sizes: Mapping[str, int]) -> int:
    """An empty loop counts as one iteration, since its enclosing loops still run."""
    return prod(max(1, trip.evaluate(sizes)) for trip in trips)
