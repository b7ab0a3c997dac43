"""Stencils, dynamic programming tables and streams."""
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from .affine import ZERO, Affine, make_constant
from .builder import M, N, P, Q, Builder, make_nest, choose_weighted
from .c_types import INT
from .program import (Array, Assign, Binary, Block, BoundarySubscript, Declare, Element, Expression,
                      Header, If, Index, Literal, ModuloSubscript, Select, Statement, Subscript)


def make_neighbour_mean(builder: Builder, grid: Array, space: list[Header], radius: int,
                        plane: Sequence[ModuloSubscript] = ()) -> Expression:
    """A mean of neighbours, so that values stay finite over many steps."""
    random = builder.random
    centre = [header.index for header in space]
    points: list[list[Affine]] = [
        [index + side * radius * (axis == along) for axis, index in enumerate(centre)]
        for along in range(len(space)) for side in (-1, 1)]
    if builder.sample_bool(0.3):
        points = [[index + random.randint(-radius, radius) for index in centre] for _ in points]
    neighbours: list[Expression] = [grid(*plane, *point) for point in [centre, *points]]
    total = reduce(Expression.__add__, neighbours)
    if not builder.type.floating:
        return Binary(">>", total, Literal(len(space), builder.type)) + grid(*plane, *centre)
    return Literal((0.3125, 0.1875, 0.140625)[len(space) - 1], builder.type) * total


def make_mean(builder: Builder, four: list[Expression]) -> Expression:
    total = reduce(Expression.__add__, four)
    return (total * Literal(0.25, builder.type) if builder.type.floating
            else Binary(">>", total, Literal(1, builder.type)))


def generate_stencil(builder: Builder) -> Block:
    rank = choose_weighted(builder.random, {1: 2, 2: 6, 3: 1.5})
    radius = builder.random.choice((1, 1, 1, 2))
    time = builder.make_header("t", Q)
    space = [builder.make_header(counter, size - radius, make_constant(radius))
             for counter, size in zip("ijk", (M, N, P)[:rank])]
    centre = [header.index for header in space]
    form = choose_weighted(
        builder.random,
        {"copy back": 3, "two sweeps": 3, "in place": 3, "parity": 3, "one step": 1.5})
    if form == "parity":
        planes = builder.make_array(rank + 1)
        count = builder.random.choice((2, 2, 4))
        now, later = (ModuloSubscript(Index(time.index + ahead), count) for ahead in (0, 1))
        time = replace(time, rotates_pointers=builder.sample_bool(0.7))
        return (make_nest([time, *space],
                          Assign(planes(later, *centre),
                                 make_neighbour_mean(builder, planes, space, radius, [now]))),)
    grid = builder.make_array(rank)
    other = grid if form == "in place" else builder.make_array(rank)
    sweep = make_nest(space,
                      Assign(other(*centre), make_neighbour_mean(builder, grid, space, radius)))
    if form == "one step":
        return (sweep,)
    if form == "in place":
        return (make_nest([time], sweep),)
    back = other(
        *centre) if form == "copy back" else make_neighbour_mean(builder, other, space, radius)
    return (make_nest([time], sweep, make_nest(space, Assign(grid(*centre), back))),)


def generate_bounded_grid(builder: Builder) -> Block:
    """A stencil over the whole of a periodic, clamped or mirrored grid."""
    random = builder.random
    edges = choose_weighted(random, {"periodic": 3, "clamped": 2, "mirrored": 1})
    space = [builder.make_header("i", M), builder.make_header("j", N)]

    def make_offset_subscript(header: Header) -> Subscript:
        step = choose_weighted(random, {0: 6, 1: 4, -1: 4, 2: 1, -2: 1})
        return BoundarySubscript(header.index
                                 + step, header.uppers[0], edges) if step else header.index

    def make_neighbour(grid: Array) -> Element:
        return grid(*map(make_offset_subscript, space))

    def make_sweep(source: Array, result: Array) -> Statement:
        target = (make_neighbour(result) if builder.sample_bool(0.2)
                  else result(*(header.index for header in space)))
        return make_nest(
            space, Assign(target, make_mean(builder, [make_neighbour(source) for _ in range(4)])))

    grid, other = builder.make_array(2), builder.make_array(2)
    if builder.sample_bool(0.6):
        return (make_sweep(grid, other),)
    return (make_nest([builder.make_header("t", Q)], make_sweep(grid, other),
                      make_sweep(other, grid)),)


def generate_neighbour_tables(builder: Builder) -> Block:
    """Up to three tables, whose entries depend on their left and upper neighbours."""
    random = builder.random
    i, j = builder.make_header("i", M,
                               make_constant(1)), builder.make_header("j", N, make_constant(1))
    j = choose_weighted(
        random, {
            j: 8,
            replace(j, uppers=(i.index + 40,)): 1,
            replace(j, lowers=(make_constant(1), i.index - 40), uppers=(N, i.index + 40)): 1})
    rows_kept = choose_weighted(random, {0: 6, 1: 1, 2: 1})
    tables = [builder.make_array(2) for _ in range(choose_weighted(random, {1: 4, 2: 2, 3: 1}))]

    def make_entry(array: Array, up: int = 0, left: int = 0) -> Element:
        rows: tuple[Subscript, ...] = (i.index - up, ZERO,
                                       ModuloSubscript(Index(i.index + up % 2), 2))
        return array(rows[rows_kept], j.index - left)

    here, temporary, best = make_entry(tables[0]), builder.make_scalar(), builder.make_scalar()
    given = builder.make_array(2)(i.index, j.index)
    match = Binary("<", builder.make_array(1)(i.index), builder.make_array(1)(j.index))
    carries = builder.sample_bool(0.3)
    body: list[Statement] = []
    for array in tables:
        others: list[Expression] = [given, match, *[temporary] * carries, *(
            make_entry(random.choice(tables), random.randint(-1, 2), random.randint(-2, 2))
            for _ in range(2))]
        extra = random.choice(others)
        value = make_mean(
            builder, [make_entry(array, 1),
                      make_entry(array, 0, 1), *random.sample(others, 2)])
        test = builder.make_condition((i, j), [given, make_entry(array, 1, 1)])
        body.append(choose_weighted(random, {
            Assign(make_entry(array), value): 3,
            Assign(make_entry(array), Binary("max", value, extra)): 2,
            Assign(make_entry(array), Select(test, extra, value)): 1,
            If(test, (Assign(make_entry(array), extra),), (Assign(make_entry(array), value),)): 1}))
    if carries:
        body.insert(random.randint(0, len(body)), Assign(temporary, here))
    if builder.sample_bool(0.2):
        body.append(If(Binary(">", here, best), (
            Assign(best, here), Assign(builder.make_scalar(INT), Index(i.index + j.index)))))
    start = [Declare(temporary, builder.make_literal())] * carries
    finish = [Assign(builder.make_array(1)(i.index), temporary)] * (carries
                                                                    and builder.sample_bool(0.5))
    time = [builder.make_header("t", make_constant(3))] * builder.sample_bool(0.15)
    return (make_nest([*time, i], *start, make_nest([j], *body), *finish),)


def generate_shortest_paths(builder: Builder) -> Block:
    d = builder.make_array(2)
    k, i, j = (builder.make_header(counter, N) for counter in "kij")
    direct, first, second = d(i.index, j.index), d(i.index, k.index), d(k.index, j.index)
    # A bottleneck path, unlike a sum of negative lengths, stays finite.
    detour = Binary(builder.random.choice(("+", "max")), first, second)
    return (make_nest([k, i, j],
                      If(Binary("<", detour, direct), (Assign(direct, detour),))
                      if builder.sample_bool(0.5) else Assign(direct, detour, "min")),)


def generate_edit_distance(builder: Builder) -> Block:
    cost, s, t = builder.make_array(2), builder.make_array(1), builder.make_array(1)
    i, j = builder.make_header("i", M + 1,
                               make_constant(1)), builder.make_header("j", N + 1, make_constant(1))
    best = builder.random.choice(("min", "max"))
    step = Binary(best, cost(i.index - 1, j.index), cost(i.index,
                                                         j.index - 1)) + builder.make_literal()
    match = cost(i.index - 1, j.index - 1) + Binary("<", s(i.index - 1), t(j.index - 1))
    return (make_nest([i, j], Assign(cost(i.index, j.index), Binary(best, step, match))),)


def generate_interval_table(builder: Builder) -> Block:
    table = builder.make_array(2)
    if builder.sample_bool(0.5):
        length = builder.make_header("j", N, make_constant(1))
        i = builder.make_header("i", N - length.index)
        end = i.index + length.index
        k = builder.make_header("k", end, i.index)
        return (make_nest([length, i, k], Assign(
            table(i.index, end), table(i.index, k.index) + table(k.index + 1, end), "min")),)
    i = replace(builder.make_header("i", N), descending=True)
    j = builder.make_header("j", N, i.index + 1)
    k = builder.make_header("k", j.index, i.index)
    split = table(i.index, k.index) + table(k.index + 1, j.index)
    return (make_nest([i, j, k], Assign(table(i.index, j.index), split, "max")),)


def generate_transpose(builder: Builder) -> Block:
    source, result = builder.make_array(2), builder.make_array(2)
    i, j = builder.make_header("i", M), builder.make_header("j", N)
    if builder.sample_bool(0.75):
        return (make_nest([i, j],
                          Assign(result(j.index, i.index),
                                 builder.make_expression([source(i.index, j.index)]))),)
    j = builder.make_header("j", i.index)
    below, above = source(i.index, j.index), source(j.index, i.index)
    temporary = builder.make_scalar(source.type)
    return (make_nest([i, j], Declare(temporary, below), Assign(below, above),
                      Assign(above, temporary)),)


def generate_column_statistics(builder: Builder) -> Block:
    data, mean = builder.make_array(2), builder.make_array(1)
    i, j = builder.make_header("i", M), builder.make_header("j", N)
    sample, total = data(i.index, j.index), builder.make_scalar()
    return (make_nest([j], Declare(total, builder.make_zero()),
                      make_nest([i], Assign(total, builder.make_expression([sample]), "+")),
                      Assign(mean(j.index), total / Index(M + 1))),
            make_nest([i, j], Assign(sample, mean(j.index), "-")))


def generate_scratch_row(builder: Builder) -> Block:
    """Computes each row in a scratch array that all rows share."""
    data, scratch = builder.make_array(2), builder.make_array(1)
    i, j, k = builder.make_header("i", M), builder.make_header("j", N), builder.make_header("k", N)
    temporary = scratch(j.index)
    if builder.sample_bool(0.5):
        term = builder.make_expression([
            data(i.index, k.index), builder.make_array(2)(k.index, j.index)])
        fill = make_nest([j], Assign(temporary, builder.make_zero()),
                         make_nest([k], Assign(temporary, term, "+")))
    else:
        fill = make_nest([j], Assign(temporary, builder.make_expression([data(i.index, j.index)])))
    read = builder.random.choice((temporary, scratch(N - 1 - j.index)))
    return (make_nest([i], fill, make_nest([j], Assign(data(i.index, j.index), read))),)


def generate_passes(builder: Builder) -> Block:
    """Element-wise loops, each of which reads the previous loop's output."""
    latest = builder.make_array(2)
    loops = []
    for suffix in ("", "2", "3")[:builder.random.randint(2, 3)]:
        i, j = builder.make_header("i" + suffix, M), builder.make_header("j" + suffix, N)
        value = builder.make_expression([latest(i.index, j.index), builder.make_array(1)(j.index)])
        latest = builder.make_array(2) if builder.sample_bool(0.6) else latest
        loops.append(make_nest([i, j], Assign(latest(i.index, j.index), value)))
    return tuple(loops)
