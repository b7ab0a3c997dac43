"""Products, tensor contractions and convolutions."""
from dataclasses import replace

from .affine import Affine, make_constant
from .builder import SIZES, M, N, P, Q, Builder, make_nest, choose_weighted
from .c_types import INT, LONG, CType, get_common_type
from .program import (SIZE_NAMES, Assign, Binary, Block, Call, Declare, Element, Expression, Header,
                      If, Literal, Scalar, Statement)


def choose_sum_type(builder: Builder) -> CType:
    return get_common_type(
        builder.choose_element_type()) if builder.sample_bool(0.8) else builder.type


def make_operand(builder: Builder, *subscripts: Affine) -> Element:
    order = list(subscripts)
    if builder.sample_bool(0.4):
        builder.random.shuffle(order)
    return builder.make_array(len(order))(*order)


def choose_update(builder: Builder, left: Element, right: Element) -> tuple[str, Expression]:
    """Returns the reduction operator and the term that it accumulates."""
    gap = left - right
    terms: dict[tuple[str, Expression], float] = {
        ("+", left * right): 10,
        ("-", left * right): 1.5,
        ("+", builder.make_coefficient() * left * right): 3,
        ("+", gap * gap): 1,
        ("+", Call("fabs", gap) if builder.type.floating else Binary("^", left, right)): 0.6,
        ("+", Binary(">>", Literal(1, LONG) * left * right, Literal(3, INT))):
            0 if builder.type.floating else 4,
        ("min", left + right): 1,
        ("+", builder.make_expression([left, right])): 2}
    return choose_weighted(builder.random, terms)


def make_contraction(builder: Builder, free: list[Header], summed: list[Header], result: Element,
                     left: Element, right: Element) -> Block:
    """Returns `result += left * right` in one of its common source forms."""
    random = builder.random
    operator, term = choose_update(builder, left, right)
    form = choose_weighted(random, {"in place": 4, "scalar": 4, "start": 2, "start apart": 1.5})
    total: Element | Scalar = builder.make_scalar(result.array.type) if form == "scalar" else result
    step: Statement = Assign(total, term, operator)
    if builder.sample_bool(0.07):
        step = If(builder.make_condition((*free, *summed), [left, right]), (step,))

    if form == "in place":
        headers = free + summed
        if builder.sample_bool(0.5) and all(
                set(bound.names) <= set(SIZE_NAMES) for header in headers
                for bound in header.lowers + header.uppers):
            random.shuffle(headers)
        return (make_nest(headers, step),)

    start = random.choice(
        (builder.make_zero(), builder.make_zero(), result * builder.make_coefficient(),
         builder.make_array(1)(free[-1].index)))
    finish = builder.add_unary_operation(total) if builder.sample_bool(0.4) else total
    if not isinstance(total, Element):
        return (make_nest(free, Declare(total, start), make_nest(summed, step),
                          Assign(result, finish, random.choice(("", "", "+")))),)
    after = (Assign(result, finish),) if finish != result else ()
    if form == "start" or len(free) == 1 or any(
            free[-1].counter in bound.names for header in summed
            for bound in header.lowers + header.uppers):
        return (make_nest(free, Assign(result, start), make_nest(summed, step), *after),)
    *outer, row = free
    return (make_nest(outer, make_nest([row], Assign(result, start)), make_nest([*summed, row],
                                                                                step),
                      *(make_nest([row], statement) for statement in after)),)


def generate_product(builder: Builder) -> Block:
    square = builder.sample_bool(0.25)
    i, j, k = (builder.make_header(counter, N if square else size)
               for counter, size in zip("ijk", SIZES))
    triangle = builder.random.random()
    if triangle < 0.12:
        j = replace(j, uppers=(i.index + 1,))
    elif triangle < 0.17:
        k = replace(k, lowers=(builder.random.choice((i, j)).index,))
    elif triangle < 0.22:
        k = replace(k, uppers=(builder.random.choice((i, j)).index + 1,))
    left = make_operand(builder, i.index, k.index)
    right = (left.array(j.index, k.index) if builder.sample_bool(0.15)
             else make_operand(builder, k.index, j.index))
    result = builder.make_array(2, choose_sum_type(builder))(i.index, j.index)
    first = make_contraction(builder, [i, j], [k], result, left, right)
    if not builder.sample_bool(0.12):
        return first
    i, j, k = builder.make_header("i2", M), builder.make_header("j2",
                                                                Q), builder.make_header("k2", N)
    return first + make_contraction(builder, [i, j], [k],
                                    builder.make_array(2)(i.index, j.index),
                                    result.array(i.index, k.index),
                                    make_operand(builder, k.index, j.index))


def generate_tensor(builder: Builder) -> Block:
    """Each loop belongs to two of the three arrays, or to all of them as a batch."""
    random = builder.random
    roles = ["left result", "right result", "left right", *random.choices(
        ("left result", "right result", "left right", "left right result"), k=random.randint(1, 2))]
    random.shuffle(roles)
    headers = [builder.make_header(counter, size)
               for counter, size in zip(("i", "j", "k", "l", "o"), (*SIZES, make_constant(3)))]

    def make_indices(array: str) -> list[Affine]:
        return [header.index for header, role in zip(headers, roles) if array in role]

    free = [header for header in headers if header.index in make_indices("result")]
    summed = [header for header in headers[:len(roles)] if header not in free]
    return make_contraction(
        builder, free, summed,
        builder.make_array(len(free), choose_sum_type(builder))(*make_indices("result")),
        make_operand(builder, *make_indices("left")), make_operand(builder, *make_indices("right")))


def generate_convolution(builder: Builder) -> Block:
    random = builder.random
    window = random.choice((Q, Q, make_constant(3), make_constant(5)))
    stride = random.choice((1, 1, 1, 2))
    positions = [builder.make_header("i", M), builder.make_header("j", N)][random.randint(0, 1):]
    taps = [builder.make_header(counter, window) for counter, _ in zip("kl", positions)]
    filters = [builder.make_header("o", P)] * builder.sample_bool(0.5)
    image = builder.make_array(len(positions))(*(position.index * stride + tap.index
                                                 for position, tap in zip(positions, taps)))
    weight = builder.make_array(len(filters + taps))(*(header.index for header in filters + taps))
    result = builder.make_array(len(filters + positions), choose_sum_type(builder))
    return make_contraction(builder, filters + positions, taps,
                            result(*(header.index for header in filters + positions)), image,
                            weight)


def generate_scattered_product(builder: Builder) -> Block:
    """A product of polynomials in one or two variables."""
    rank = builder.random.choice((1, 1, 2))
    loops = [builder.make_header(counter, size) for counter, size in zip("ijkl", SIZES)][:2 * rank]
    first, second = ([header.index for header in part] for part in (loops[:rank], loops[rank:]))
    result = builder.make_array(rank, choose_sum_type(builder))(*(
        one + other * builder.random.choice((1, 1, -1)) for one, other in zip(first, second)))
    operator, term = choose_update(builder, make_operand(builder, *first),
                                   make_operand(builder, *second))
    return (make_nest(loops, Assign(result, term, operator)),)


def generate_matrix_vector(builder: Builder) -> Block:
    """The product A x, optionally followed by A^T y."""
    i, j = builder.make_header("i", M), builder.make_header("j", N)
    matrix = make_operand(builder, i.index, j.index)
    passes = [(i, j), (j, i)][:builder.random.randint(1, 2)]
    return tuple(statement for free, summed in passes for statement in make_contraction(
        builder, [free], [summed],
        builder.make_array(1, choose_sum_type(builder))(free.index), matrix,
        builder.make_array(1)(summed.index)))


def generate_pairwise_products(builder: Builder) -> Block:
    """Consumes a dot product for each pair of rows at once, so no array has an element per pair."""
    i, j, k = (builder.make_header(counter, size) for counter, size in zip("ijk", SIZES))
    dot = builder.make_scalar(choose_sum_type(builder))
    operator, term = choose_update(builder, make_operand(builder, i.index, k.index),
                                   make_operand(builder, j.index, k.index))
    compute = Declare(dot, builder.make_zero()), make_nest([k], Assign(dot, term, operator))
    if builder.sample_bool(0.5):
        total = builder.make_array(1)(builder.random.choice((i, j)).index)
        value = builder.make_expression([dot] * builder.random.randint(1, 2))
        return (make_nest([i, j], *compute, Assign(total, value, "+")),)
    scratch = builder.make_array(1, dot.type)
    j2, k2 = builder.make_header("j2", N), builder.make_header("k2", P)
    consume = make_contraction(builder, [k2], [j2],
                               builder.make_array(2)(i.index, k2.index), scratch(j2.index),
                               make_operand(builder, j2.index, k2.index))
    return (make_nest([i], make_nest([j], *compute, Assign(scratch(j.index), dot)), *consume),)


def generate_complex_product(builder: Builder) -> Block:
    i, j, k = (builder.make_header(counter, size) for counter, size in zip("ijk", SIZES))
    type = builder.type if builder.type.floating else INT
    (ar, ai), (br, bi), (cr, ci) = ((array(row.index,
                                           column.index * 2), array(row.index,
                                                                    column.index * 2 + 1))
                                    for array, row, column in ((builder.make_array(2, type), i, k),
                                                               (builder.make_array(2, type), k, j),
                                                               (builder.make_array(2, type), i, j)))
    return (make_nest([i, j, k], Assign(cr, ar * br - ai * bi, "+"),
                      Assign(ci, ar * bi + ai * br, "+")),)
