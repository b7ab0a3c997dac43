"""Prints one program's kernel, with the casts and guards that keep it well defined."""
from itertools import cycle

from .affine import ZERO, Affine
from .arithmetic import (CONVERSION_MAGNITUDE, INTEGER_OPERATORS, Arithmetic, Value, combine_values,
                         convert_to_integer)
from .c_types import FLOAT, LONG, UINT, ULONG, CType, get_common_type
from .memory import find_shapes
from .print_arrays import ArrayPrinter
from .print_flattening import FlatLoopPrinter, collect_flattened_loops
from .print_indices import IndexPrinter, format_min_max, parenthesize
from .print_indirection import IndirectionPrinter, create_indirection_printer
from .print_selections import (format_checked_subscripts, format_selected_element, has_flat_index,
                               redirect_upper_bound)
from .program import (ERRNO, HASH_RANGE, SIZE_NAMES, AffineTest, Assign, Binary, Block,
                      BoundarySubscript, Call, CallSite, Declare, Directive, Element, Expression,
                      Hash, Header, If, Index, Layout, Literal, Loop, ModuloSubscript, Program,
                      Scalar, Select, Spelling, Statement, Subscript)
from .ranges import can_fold
from .tree import walk_accesses, find_nodes

SUFFIXES = {FLOAT: "f", UINT: "u", LONG: "l", ULONG: "ul"}
# For a kernel that is not inlined.
DEFAULT_SITE = CallSite((0.7,))
# The operators of assignments that need no guard.
REAL_ASSIGNMENTS = ("", "+", "-", "*", "/")
INTEGER_ASSIGNMENTS = ("", "+", "-", "*", "^", "|", "&")


def indent_lines(lines: list[str]) -> list[str]:
    return [line if line.startswith("#") else "  " + line for line in lines]


def format_literal(value: float, type: CType) -> str:
    return str(float(value) if type.floating else abs(int(value))) + SUFFIXES.get(type, "")


class KernelPrinter:
    def __init__(self, program: Program, cxx: bool) -> None:
        self.program = program
        self.cxx = cxx
        self.arithmetic = Arithmetic(program)
        self.sizes = IndexPrinter(dict.fromkeys(SIZE_NAMES, program.size_type), program.cases)
        self.shapes = find_shapes(program.body)
        self.arrays = {name: ArrayPrinter(shape, program, cxx, self.sizes)
                       for name, shape in self.shapes.items()}
        self.counters = [header.counter for header in find_nodes(program.body, Header)]
        self.escaping: dict[str, CType] = {}
        # The element that each pointer loop's counter points at.
        self.pointees: dict[Element, str] = {}
        # The rotating pointer for an array's name and first subscript.
        self.planes: dict[tuple[str, Subscript], str] = {}
        self.locals: list[str] = []
        self.uses_errno = ERRNO in find_nodes(program.body, Scalar)
        self.indirection = create_indirection_printer(program, self.arrays, self.sizes)
        # Set while the body of the indirection's loop is printed.
        self.active_indirection: IndirectionPrinter | None = None

    def format_kernel(self) -> list[str]:
        """The kernel, and an entry point with the signature that the harness calls."""
        size_type = self.program.size_type.name
        parameters = [f"{size_type} {name}" for name in SIZE_NAMES]
        parameters += [f"{scalar.type.name} {scalar.name}" for scalar in self.arithmetic.parameters]
        # The arguments after the sizes and scalars, which are the same at every call site.
        arguments = []
        if find_nodes(self.program.body, Hash):
            parameters.append("unsigned long seed")
            arguments.append("hash_seed")
        if self.uses_errno and self.program.has_errno_pointer:
            parameters.append("int *error")
            arguments.append("&errno")
        definitions, objects = [], []
        for index, array in enumerate(self.arrays.values()):
            definitions += array.format_definitions()
            parameters += array.format_parameters()
            own_objects, own_arguments = array.format_locals_and_arguments(index)
            objects += own_objects
            arguments += own_arguments
        if self.indirection:
            parameters += self.indirection.format_parameters()
            arguments += self.indirection.format_arguments()

        body = self.format_block(self.program.body, self.sizes)
        counters = [f"{type.name} {name} = 0;" for name, type in self.escaping.items()]
        result = " + ".join(f"{name} * {1009 ** index}ul"
                            for index, name in enumerate(self.escaping))
        kernel = f"NAME(kernel{self.program.seed})"
        caller = self.program.caller
        specifiers = ("KERNEL" if not caller
                      else "ALWAYS_INLINE_KERNEL" if caller.always_inline else "INLINE_KERNEL")
        calls = [self.format_call(kernel, site, arguments)
                 for site in (caller.sites if caller else [DEFAULT_SITE])]
        return [
            *definitions,
            *["template <int One>"] * self.cxx,
            f"{specifiers} {kernel}({', '.join(parameters)}) {{",
            *indent_lines([*counters, *self.locals, *body, f"return {result or 0};"]),
            "}",
            *["FMA_TARGET"] * bool(caller and caller.has_fma_target),
            f"ENTRY(NAME(entry{self.program.seed})) {{",
            *indent_lines([*objects, *calls]),
            "}",
        ]

    def format_call(self, kernel: str, site: CallSite, other_arguments: list[str]) -> str:
        sizes = {name: f"sizes[{index}]" for index, name in enumerate(SIZE_NAMES)}
        condition = " && ".join(f"{sizes[name]} == {size}" for name, size in site.sizes)
        sizes |= {name: str(size) for name, size in site.sizes}
        scalars = [str(value) if scalar.type.floating else "3"
                   for scalar, value in zip(self.arithmetic.parameters, cycle(site.constants))]
        arguments = ", ".join([*sizes.values(), *scalars, *other_arguments])
        call = f"return {kernel}{'<1>' * self.cxx}({arguments});"
        return f"if ({condition}) {call}" if condition else call

    def format_block(self, block: Block, indices: IndexPrinter) -> list[str]:
        return [line for statement in block for line in self.format_statement(statement, indices)]

    def format_compound(self, head: str, block: Block, indices: IndexPrinter) -> list[str]:
        return [head + " {", *indent_lines(self.format_block(block, indices)), "}"]

    def format_loop_body(self, head: str, loop: Loop, indices: IndexPrinter,
                         tail: list[str]) -> list[str]:
        """`indices` are those inside the loop, and `tail` ends each iteration."""
        if self.indirection and loop is self.indirection.loop:
            self.active_indirection = self.indirection
            body = [self.indirection.format_store(indices),
                    *self.format_block(loop.body, self.indirection.redirect_sizes(indices))]
            self.active_indirection = None
        else:
            body = self.format_block(loop.body, indices)
            if len(loop.body) == 1 and isinstance(loop.body[0], (Assign, Loop)) and not tail:
                return [head, *indent_lines(body)]
        return [head + " {", *indent_lines([*body, *tail]), "}"]

    def format_statement(self, statement: Statement, indices: IndexPrinter) -> list[str]:
        if isinstance(statement, Loop):
            pragmas = [line for directive in reversed(statement.directives)
                       for line in self.format_directive(directive)]
            return pragmas + self.format_loop(statement, indices)
        if isinstance(statement, If):
            head = f"if ({self.format_expression(statement.condition, indices)})"
            lines = self.format_compound(head, statement.body, indices)
            if statement.otherwise:
                lines[-1:] = self.format_compound("} else", statement.otherwise, indices)
            return lines
        assert isinstance(statement, (Assign, Declare))
        return [self.format_assignment(statement, indices) + ";"]

    def format_directive(self, directive: Directive) -> list[str]:
        words = [directive.name, *directive.clauses]
        if directive.sizes:
            # In C++, the first size depends on a template parameter.
            sizes = "One * " * self.cxx + ", ".join(map(str, directive.sizes))
            words[0] += f"({sizes})" if sum(directive.sizes) % 3 == 0 else f" sizes({sizes})"
        if directive.arrays:
            names = [self.arrays[array.name].packed_name if array.name in self.arrays
                     else array.name for array in directive.arrays]
            words[0] += f" array({', '.join(names)})"
        loops = f"({', '.join(directive.loops)})" if directive.loops else ""
        text = " ".join(words)
        if directive.spelling is Spelling.CLANG_LOOP:
            return ["#ifdef __tessera__", f"#pragma clang loop{loops} {text}", "#endif"]
        if directive.spelling is not Spelling.SHORT:
            text = f"tessera {f'loop{loops} ' if loops else ''}{text}"
        return [f'_Pragma("{text}")' if directive.spelling is Spelling.OPERATOR
                else f"#pragma {text}"]

    def format_loop(self, loop: Loop, indices: IndexPrinter) -> list[str]:
        header = loop.header
        if flat_loop := self.format_flat_loop(loop, indices):
            return flat_loop
        if pointee := self.find_pointee(loop, indices):
            return self.format_pointer_loop(loop, pointee, indices)
        type = indices.choose_counter_type(header)
        escapes = (self.program.counters_escape
                   and self.escaping.setdefault(header.counter, type) == type)
        bounds = (redirect_upper_bound(header, indices) if self.program.loads_row_lengths
                  else indices)
        control = bounds.format_loop_control(header, type)
        head = f"for ({'' if escapes else type.name + ' '}{control})"
        return self.format_loop_body(head, loop, indices.enter_loop(header, type),
                                     self.format_rotation(loop))

    def format_flat_loop(self, loop: Loop, indices: IndexPrinter) -> list[str]:
        """Returns no lines if the nest at `loop` is not flattened."""
        flattening = self.program.flattening
        if (not flattening or len(indices.scope) < flattening.skipped_depth
                or loop.header.rotates_pointers):
            return []
        loops = collect_flattened_loops(loop, flattening)
        if len(loops) < 2 or self.indirection and self.indirection.loop in loops:
            return []
        printer = FlatLoopPrinter(loops, flattening, indices)
        prologue, inner_indices = printer.format_prologue()
        body = self.format_block(loops[-1].body, inner_indices)
        return [*printer.format_head(), "{",
                *indent_lines([*prologue, *body, *printer.format_epilogue()]), "}"]

    def format_rotation(self, loop: Loop) -> list[str]:
        """Returns the statements that rotate the plane pointers after an iteration, if any."""
        header = loop.header
        turn = next(((element.array.name, element.subscripts[0].modulus)
                     for element, _ in walk_accesses(loop.body)
                     if isinstance(element.subscripts[0], ModuloSubscript)), None)
        if not (turn and header.rotates_pointers and header.lowers == (ZERO,) and header.step == 1
                and not header.descending and self.program.body == (loop,)):
            return []
        name, count = turn
        array = self.arrays[name]
        if array.layout is Layout.OBJECT or array.shape.shifts[0] != ZERO:
            return []
        pointers = [f"{name}_{ahead}" for ahead in range(count)]
        for ahead, pointer in enumerate(pointers):
            self.locals.append(
                f"__typeof__({array.format_plane(0)}) {pointer} = {array.format_plane(ahead)};")
            self.planes[name, ModuloSubscript(Index(header.index + ahead), count)] = pointer
        return [f"__typeof__({pointers[0]}) oldest = {pointers[0]};",
                *(f"{to} = {source};" for to, source in zip(pointers, [*pointers[1:], "oldest"]))]

    def find_pointee(self, loop: Loop, indices: IndexPrinter) -> Element | None:
        """Returns a unit-stride element whose address can be the counter of `loop`, if any."""
        header = loop.header
        if not (header.uses_pointer_counter and header.lowers == (ZERO,) and len(header.uppers) == 1
                and header.step == 1 and not header.descending and not header.trim
                and self.counters.count(header.counter) == 1
                and indices.is_never_negative(header.uppers[0])):
            return None
        return next((element for element, _ in walk_accesses(loop.body)
                     if element.subscripts[-1] == header.index
                     and element.array.layout is not Layout.OBJECT and all(
                         isinstance(subscript, Affine) and set(subscript.names) <= {*indices.types}
                         for subscript in element.subscripts[:-1])), None)

    def format_pointer_loop(self, loop: Loop, pointee: Element, indices: IndexPrinter) -> list[str]:
        header, pointer = loop.header, loop.header.counter
        origin = "&" + self.format_element(pointee.array(*pointee.subscripts[:-1], 0), indices)
        test = "!=" if header.test == "!=" else "<"
        head = (
            f"for ({self.arrays[pointee.array.name].element_type} *{pointer} = {origin}; "
            f"{pointer} {test} {origin} + {parenthesize(indices.format_affine(header.uppers[0]))}; "
            f"{pointer}++)")
        self.pointees[pointee] = pointer
        return self.format_loop_body(head, loop, indices.enter_loop(header, LONG, origin), [])

    def format_assignment(self, statement: Assign | Declare, indices: IndexPrinter) -> str:
        target = self.format_expression(statement.target, indices)
        stored = self.arithmetic.analyze_expression(statement.target)
        operator = statement.operator if isinstance(statement, Assign) else ""
        value = statement.value
        if operator not in (REAL_ASSIGNMENTS if stored.type.floating else INTEGER_ASSIGNMENTS):
            operator, value = "", Binary(operator, statement.target, value)
        if stored.type.floating:
            text = self.format_expression(value, indices)
        else:
            text = self.format_integer(value, indices)
            if operator:
                operand = convert_to_integer(self.arithmetic.analyze_expression(value))
                text = self.cast_to_avoid_overflow(operator, stored, operand, text)
        declaration = f"{stored.type.name} " if isinstance(statement, Declare) else ""
        return f"{declaration}{target} {operator}= {text}"

    def cast_to_avoid_overflow(self, operator: str, left: Value, right: Value, text: str) -> str:
        """Casts an operand if the operation has to be unsigned."""
        type = combine_values(operator, left, right).type
        if operator in ("+", "-", "*") and type != get_common_type(left.type, right.type):
            return f"({type.name}){parenthesize(text)}"
        return text

    def format_integer(self, expression: Expression, indices: IndexPrinter) -> str:
        if not self.arithmetic.analyze_expression(expression).type.floating:
            return self.format_expression(expression, indices)
        real = self.format_operand(expression, indices)
        if self.program.clamps_conversions:
            limit = CONVERSION_MAGNITUDE
            return f"(int)__builtin_fmin(__builtin_fmax({real}, -{limit}), {limit})"
        return f"(__builtin_fabs({real}) < {CONVERSION_MAGNITUDE} ? (int){real} : 0)"

    def format_operand(self, expression: Expression, indices: IndexPrinter) -> str:
        text = self.format_expression(expression, indices)
        return f"({text})" if isinstance(expression, (Binary, Select, AffineTest)) else text

    def format_expression(self, expression: Expression, indices: IndexPrinter) -> str:
        match expression:
            case Literal(value, type):
                return format_literal(value, type)
            case Scalar(name):
                return "*error" if expression == ERRNO and self.program.has_errno_pointer else name
            case Index(function):
                text = f"(int){parenthesize(indices.format_affine(function))}"
                return self.active_indirection.format_division(
                    text) if self.active_indirection else text
            case Hash():
                return indices.format_hash(expression)
            case AffineTest(operator, left, right):
                return indices.format_comparison(left, operator, right)
            case Element():
                return self.format_element(expression, indices)
            case Select(condition, chosen, otherwise):
                return "{} ? {} : {}".format(*(self.format_operand(part, indices)
                                               for part in (condition, chosen, otherwise)))
            case Call(function, argument):
                type = self.arithmetic.analyze_expression(expression).type
                # With a zero here, the sign of a zero result would be unspecified.
                limit = ", " + format_literal(0.25, type) if function in ("fmin", "fmax") else ""
                return (f"__builtin_{function}{SUFFIXES.get(type, '')}"
                        f"({self.format_expression(argument, indices)}{limit})")
        assert isinstance(expression, Binary)
        return self.format_binary(expression, indices)

    def format_binary(self, binary: Binary, indices: IndexPrinter) -> str:
        operator = binary.operator
        left, right = (parenthesize(self.format_integer(part, indices))
                       if operator in INTEGER_OPERATORS else self.format_operand(part, indices)
                       for part in (binary.left, binary.right))
        if operator in ("min", "max"):
            return format_min_max("<" if operator == "min" else ">", [left, right])[1:-1]
        if operator == "pow":
            suffix = SUFFIXES.get(self.arithmetic.analyze_expression(binary).type, "")
            return f"__builtin_pow{suffix}(__builtin_fabs{suffix}({left}), {right})"
        if operator == ">>":
            return f"{left} >> ({right} & 7)"
        if operator in ("/", "%") and not self.arithmetic.analyze_expression(binary).type.floating:
            return f"{right} > 0 ? {left} {operator} {right} : 1"
        left = self.cast_to_avoid_overflow(operator,
                                           self.arithmetic.analyze_expression(binary.left),
                                           self.arithmetic.analyze_expression(binary.right), left)
        return f"{left} {operator} {right}"

    def format_element(self, element: Element, indices: IndexPrinter) -> str:
        if element in self.pointees:
            return "*" + self.pointees[element]
        array = self.arrays[element.array.name]
        if self.active_indirection:
            array = self.active_indirection.redirect_array(array, element, indices)
        subscripts = [self.format_subscript(subscript, shift, indices)
                      for subscript, shift in zip(element.subscripts, array.shape.shifts)]
        if (check := self.program.bounds_check) and array.name in check.arrays:
            subscripts = format_checked_subscripts(check, subscripts, array.shape.extents,
                                                   self.sizes)
        if pointer := self.planes.get((array.name, element.subscripts[0])):
            return array.format_element(["0", *subscripts[1:]], pointer)
        if self.program.selects_flat_indices and has_flat_index(array):
            for dimension, subscript in enumerate(element.subscripts):
                if cases := self.list_cases(subscript, array.shape.shifts[dimension], indices):
                    return format_selected_element(array, subscripts, dimension, cases)
        return array.format_element(subscripts)

    def list_cases(self, subscript: Subscript, shift: Affine,
                   indices: IndexPrinter) -> list[tuple[str, str]]:
        """The conditions and values of a subscript that is a choice among affine functions."""
        cases = []
        if isinstance(subscript, ModuloSubscript) and subscript.modulus == 2:
            cases = [(f"{parenthesize(self.format_integer(subscript.value, indices))} & 1",
                      subscript.offset + 1), ("", subscript.offset)]
        elif (isinstance(subscript, BoundarySubscript) and subscript.edges != "periodic"
              and can_fold(subscript, indices.scope)):
            below, above = subscript.get_boundary_values()
            cases = [(indices.format_comparison(subscript.value, "<", ZERO), below),
                     (indices.format_comparison(subscript.value, ">=", subscript.size), above),
                     ("", subscript.value)]
        return [(condition, indices.format_affine(value + shift)) for condition, value in cases]

    def format_subscript(self, subscript: Subscript, shift: Affine, indices: IndexPrinter) -> str:
        match subscript:
            case BoundarySubscript() if can_fold(subscript, indices.scope):
                text = indices.format_boundary_subscript(subscript)
            case BoundarySubscript(function) | (Affine() as function):
                return indices.format_affine(function + shift)
            case ModuloSubscript(Index(function), modulus) if indices.is_never_negative(function):
                text = f"{parenthesize(indices.format_affine(function))} % {modulus}"
            case ModuloSubscript(Hash() as value, modulus) if modulus == HASH_RANGE:
                text = indices.format_hash(value)
            case ModuloSubscript(value, modulus):
                text = f"({parenthesize(self.format_integer(value, indices))} & {modulus - 1})"
        if isinstance(subscript, ModuloSubscript):
            shift += subscript.offset
        return text if shift == ZERO else f"{text} + {parenthesize(indices.format_affine(shift))}"
