"""Nests whose subscripts depend on data."""
from dataclasses import replace

from .affine import ZERO, make_constant
from .builder import M, N, P, Builder, make_nest
from .c_types import INT, LONG, UCHAR, UINT
from .program import Array, Assign, Binary, Block, Declare, Expression, If, ModuloSubscript


def make_index_table(builder: Builder, rank: int) -> Array:
    return builder.make_array(rank, builder.random.choice((INT, INT, UINT, LONG, UCHAR)))


def generate_sparse_product(builder: Builder) -> Block:
    """The rows of the dense operand are selected by unsorted column indices."""
    i, j, k = (builder.make_header(*bound) for bound in zip("ijk", (M, N, P)))
    column = ModuloSubscript(make_index_table(builder, 2)(i.index, k.index), 32)
    term = builder.make_array(2)(i.index, k.index) * builder.make_array(2)(column, j.index)
    result = builder.make_array(2)(i.index, j.index)
    if builder.sample_bool(0.6):
        return (make_nest([i, k, j], Assign(result, term, "+")),)
    total = builder.make_scalar()
    return (make_nest([i, j], Declare(total, builder.make_zero()),
                      make_nest([k], Assign(total, term, "+")), Assign(result, total)),)


def generate_shifted_rows(builder: Builder) -> Block:
    """Each row of a table reads an earlier row, or itself, at an offset that is data."""
    random = builder.random
    i = builder.make_header("i", M, make_constant(1))
    j = replace(builder.make_header("j", N * random.choice((1, 4))),
                descending=builder.sample_bool(0.4))
    modulus = random.choice((8, 32, 64))
    shifted = ModuloSubscript(make_index_table(builder, 1)(i.index), modulus,
                              j.index - random.choice((0, modulus // 2, modulus)))
    table = builder.make_array(2)
    row, previous = random.choice(((i.index, i.index - 1), (i.index, i.index), (ZERO, ZERO)))
    kept = table(previous, j.index)
    candidate = table(previous, shifted) + builder.make_array(1)(i.index)
    if builder.sample_bool(0.3):
        return (make_nest([i, j], If(Binary(">", candidate, kept),
                                     (Assign(table(row, j.index), candidate),))),)
    return (make_nest([i, j], Assign(table(row, j.index), Binary("max", candidate, kept))),)


def generate_selected_neighbours(builder: Builder) -> Block:
    """A stencil whose neighbours a table or the sign of a velocity selects."""
    i, j = builder.make_header("i", M), builder.make_header("j", N)
    grid, velocity = builder.make_array(2), builder.make_array(2)(i.index, j.index)
    is_forward = Binary(">", velocity, builder.make_zero())
    neighbours: list[Expression] = [
        grid(i.index, j.index),
        grid(i.index, ModuloSubscript(is_forward, 2, j.index)),
        grid(ModuloSubscript(is_forward, 2, i.index), j.index),
        grid(ModuloSubscript(make_index_table(builder, 1)(i.index), 16), j.index),
        grid(i.index, ModuloSubscript(make_index_table(builder, 1)(j.index), 16))]
    value = builder.make_expression([velocity, *builder.random.sample(neighbours, 3)])
    return (make_nest([i, j], Assign(builder.make_array(2)(i.index, j.index), value)),)
