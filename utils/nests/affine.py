"""Affine functions of sizes and loop counters."""
from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Affine:
    terms: tuple[tuple[str, int], ...] = ()
    constant: int = 0

    def __add__(self, other: Affine | int) -> Affine:
        if isinstance(other, int):
            return Affine(self.terms, self.constant + other)
        factors = dict(self.terms)
        for name, factor in other.terms:
            factors[name] = factors.get(name, 0) + factor
        return make_affine(factors, self.constant + other.constant)

    def __mul__(self, scale: int) -> Affine:
        return make_affine({name: factor * scale for name, factor in self.terms},
                           self.constant * scale)

    def __sub__(self, other: Affine | int) -> Affine:
        return self + other * -1

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.terms]

    def get_coefficient(self, name: str) -> int:
        return dict(self.terms).get(name, 0)

    def substitute_variable(self, name: str, value: Affine) -> Affine:
        factor = self.get_coefficient(name)
        return self + (value - make_variable(name)) * factor if factor else self

    def evaluate(self, values: Mapping[str, int]) -> int:
        return self.constant + sum(factor * values[name] for name, factor in self.terms)

    def is_nonnegative(self) -> bool:
        """Assumes that every variable is nonnegative."""
        return self.constant >= 0 and all(factor > 0 for _, factor in self.terms)


def make_affine(factors: Mapping[str, int], offset: int) -> Affine:
    return Affine(tuple(sorted(term for term in factors.items() if term[1])), offset)


def make_variable(name: str) -> Affine:
    return Affine(((name, 1),))


def make_constant(value: int) -> Affine:
    return Affine((), value)


def compute_envelope(functions: Iterable[Affine]) -> Affine:
    """Returns an upper bound on zero and on all `functions`, for nonnegative variables."""
    factors: dict[str, int] = {}
    offset = 0
    for function in functions:
        offset = max(offset, function.constant)
        for name, factor in function.terms:
            factors[name] = max(factors.get(name, 0), factor)
    return make_affine(factors, offset)


ZERO = make_constant(0)
