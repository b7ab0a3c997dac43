"""Factorizations, substitutions and recurrences along a row."""
from dataclasses import replace

from .affine import make_constant
from .builder import M, N, Builder, make_nest
from .program import AffineTest, Assign, Block, Call, Declare, Select


def generate_lu(builder: Builder) -> Block:
    a = builder.make_array(2, dominant=True)
    if builder.sample_bool(0.6):
        k = builder.make_header("k", N)
        i, j = builder.make_header("i", N, k.index + 1), builder.make_header("j", N, k.index + 1)
        return (make_nest([k, i], Assign(a(i.index, k.index), a(k.index, k.index), "/"),
                          make_nest([j],
                                    Assign(a(i.index, j.index),
                                           a(i.index, k.index) * a(k.index, j.index), "-"))),)
    i = builder.make_header("i", N)
    j, j2 = builder.make_header("j", i.index), builder.make_header("j2", N, i.index)
    k, k2 = builder.make_header("k", j.index), builder.make_header("k2", i.index)
    lower, upper = (make_nest([inner],
                              Assign(a(i.index, column.index),
                                     a(i.index, inner.index) * a(inner.index, column.index), "-"))
                    for column, inner in ((j, k), (j2, k2)))
    return (make_nest([i],
                      make_nest([j], lower, Assign(a(i.index, j.index), a(j.index, j.index), "/")),
                      make_nest([j2], upper)),)


def generate_two_factors(builder: Builder) -> Block:
    """Doolittle's or Crout's method, with L and U in arrays of their own."""
    a, lower, upper = (builder.make_array(2, dominant=True) for _ in range(3))
    i = builder.make_header("i", N)
    j, k = builder.make_header("j", N, i.index), builder.make_header("k", i.index)
    parts = builder.random.sample([(upper, i.index, j.index), (lower, j.index, i.index)], 2)
    pivot = parts[0][0](i.index, i.index)
    loops = []
    for (factor, row, column), divides in zip(parts, (False, True)):
        rest, term = builder.make_scalar(), lower(row, k.index) * upper(k.index, column)
        loops.append(
            make_nest([replace(j, lowers=(i.index + divides,))], Declare(rest, a(row, column)),
                      make_nest([k], Assign(rest, term, "-")),
                      Assign(factor(row, column), rest / pivot if divides else rest)))
    return (make_nest([i], *loops),)


def generate_elimination(builder: Builder) -> Block:
    """Each row's multiplier is a scalar, which a right-hand side may use too."""
    a, side = builder.make_array(2, dominant=True), builder.make_array(1)
    factor = builder.make_scalar()
    k = builder.make_header("k", N)
    i = builder.make_header("i", N, k.index + 1)
    j = builder.make_header("j", N, k.index + builder.random.choice((0, 1)))
    also = [Assign(side(i.index), factor * side(k.index), "-")] * builder.sample_bool(0.6)
    update = Assign(a(i.index, j.index), factor * a(k.index, j.index), "-")
    return (make_nest([k, i], Declare(factor, a(i.index, k.index) / a(k.index, k.index)),
                      make_nest([j], update), *also),)


def generate_cholesky(builder: Builder) -> Block:
    a = builder.make_array(2, dominant=True)
    factor = a if builder.sample_bool(0.5) else builder.make_array(2)
    rest = builder.make_scalar()
    i = builder.make_header("i", N)
    j = builder.make_header("j", i.index + 1)
    k = builder.make_header("k", j.index)
    product = factor(i.index, k.index) * factor(j.index, k.index)
    result = Select(AffineTest("==", i.index, j.index), Call("sqrt", rest),
                    rest / factor(j.index, j.index))
    return (make_nest([i, j], Declare(rest, a(i.index, j.index)),
                      make_nest([k], Assign(rest, product, "-")),
                      Assign(factor(i.index, j.index), result)),)


def generate_substitution(builder: Builder) -> Block:
    matrix, sides = builder.make_array(2, dominant=True), builder.make_array(2)
    i, j = builder.make_header("i", N), builder.make_header("j", M)
    k = builder.make_header("k", i.index)
    if builder.sample_bool(0.35):
        i, k = replace(i, descending=True), builder.make_header("k", N, i.index + 1)
    unknown = sides(i.index, j.index)
    known = matrix(i.index, k.index) * sides(k.index, j.index)
    return (make_nest(builder.random.sample([i, j], 2), make_nest([k], Assign(unknown, known, "-")),
                      Assign(unknown, matrix(i.index, i.index), "/")),)


def generate_orthogonalization(builder: Builder) -> Block:
    a, r = builder.make_array(2), builder.make_array(2)
    k = builder.make_header("k", N)
    j, i = builder.make_header("j", N, k.index + 1), builder.make_header("i", M)
    overlap, column, basis = r(k.index, j.index), a(i.index, j.index), a(i.index, k.index)
    norm = Call("fabs", overlap) + builder.make_scalar()
    return (make_nest([k, j], Assign(overlap, builder.make_zero()),
                      make_nest([i], Assign(overlap, basis * column, "+")),
                      make_nest([i], Assign(column, basis * (overlap / norm), "-"))),)


def generate_row_recurrence(builder: Builder) -> Block:
    """A recursive filter or a tridiagonal sweep, with an optional backward pass."""
    x, weights = builder.make_array(2), builder.make_array(2)
    i, j = builder.make_header("i", M), builder.make_header("j", N, make_constant(1))
    here, weight = x(i.index, j.index), weights(i.index, j.index)
    if builder.sample_bool(0.3):
        state = builder.make_scalar()
        return (make_nest([i], Declare(state, x(i.index, 0)),
                          make_nest([j], Assign(state, state * weight + here),
                                    Assign(here, state))),)
    sweeps = [make_nest([j], Assign(here, weight * x(i.index, j.index - 1), "-"))]
    if builder.sample_bool(0.6):
        back = replace(builder.make_header("j2", N - 1), descending=True)
        sweeps.append(make_nest([back], Assign(x(i.index, back.index), builder.make_quotient(
            x(i.index, back.index) - x(i.index, back.index + 1), weights(i.index, back.index)))))
    return (make_nest([i], *sweeps),)
