"""Generates the outer loop's body for `--divergent`. Every inner loop has a bounded counter."""
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from random import Random

from .builder import choose_weighted
from .c_types import INT, INTEGERS, CType
from .divergent_expressions import (MAX_ROW_LENGTH, RELATIONS, Buffer, Counter,
                                    ExpressionGenerator, Scope, Variable)

MAX_DEPTH = 3


def format_block(header: str, body: list[str], footer: str = "") -> list[str]:
    return [f"{header} {{".lstrip(), *("  " + line for line in body), "}" + footer]


class StatementGenerator(ExpressionGenerator):
    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.name_numbers = count()
        self.remaining_statements = random.randint(3, 10)
        self.tail_weight = random.choice((0, 0, 1, 2))
        self.dependence_weight = random.choice((0, 0, 0, 0, 0, 0, 1.5))
        self.helpers: list[str] = []
        # The lines before the outer loop, and the variables among them that it updates.
        self.declarations: list[str] = []
        self.carried: list[Variable] = []
        self.append_count = 0

    def create_name(self, prefix: str) -> str:
        return f"{prefix}{next(self.name_numbers)}"

    def declare_carried(self, prefix: str, type: CType, initial: str) -> str:
        name = self.create_name(prefix)
        self.declarations.append(f"{type.name} {name} = {initial};")
        self.carried.append(Variable(name, type))
        return name

    def declare_variable(self, scope: Scope, type: CType) -> tuple[list[str], Scope]:
        name = self.create_name("v")
        return ([f"{type.name} {name} = {self.format_value(scope, type)};"],
                scope.add_variable(name, type))

    def declare_buffer(self, scope: Scope) -> tuple[list[str], Scope]:
        """Declares or selects an array, and usually writes all its elements."""
        random = self.random
        length = random.choice(("m", "m", "4", "8"))
        name, type = self.create_name("buffer"), self.choose_real_type()
        declaration = f"{type.name} {name}[{MAX_ROW_LENGTH if length == 'm' else length}]"
        storage = "local" if scope.is_helper else random.choice(("local", "outer", "parameter"))
        lines = []
        if storage == "parameter":
            name, type = "scratch", self.use_array("scratch", is_write=True).type
        elif storage == "outer":
            self.declarations.append(declaration + " = {0};")
            if self.sample_bool(0.5):
                self.carried.append(Variable(f"{name}[{random.randrange(4)}]", type))
        else:
            lines.append(declaration + ";")
        counter = Counter(self.create_name("k"), length)
        inner = replace(scope, counters=(*scope.counters, counter))
        store = f"{name}[{counter.name}] = {self.format_real(inner, 1)};"
        header = f"for (int {counter.name} = 0; {counter.name} < {length}; {counter.name}++)"
        match "all" if storage == "local" else choose_weighted(random, {
                "all": 12, "none": 1, "some elements": 1, "some iterations": 1, "suffix": 1}):
            case "none":
                store = ";"
            case "some elements":
                store = f"if ({self.format_condition(inner)}) {store}"
            case "some iterations":
                header = f"if ({self.format_condition(scope)}) {header}"
            case "suffix":
                header = header.replace("= 0", "= 1", 1)
        scope = replace(scope, buffers=(*scope.buffers, Buffer(name, type, length)))
        return [*lines, f"{header} {store}", *self.format_loop(scope, length)], scope

    def format_assignment(self, scope: Scope) -> list[str]:
        variable = self.random.choice(scope.variables)
        value = self.format_value(scope, variable.type)
        if variable.type.floating:
            return [f"{variable.name} {self.random.choice(('=', '+=', '+=', '-=', '*='))} {value};"]
        return [f"{variable.name} = {variable.name} * 3ul + {value};"]

    def format_store(self, scope: Scope) -> list[str]:
        match choose_weighted(self.random, {
                "vector": 2, "integer": 1, "field": 0.5, "struct": 0.7,
                "matrix": 6 * bool(scope.list_counters("m")),
                "buffer": 6 * bool(self.list_indexable_buffers(scope))}):
            case "integer":
                return [f"{self.format_element('keys_out', True)} = {self.format_integer(scope)};"]
            case "struct":
                return self.format_struct_store(scope)
            case "vector":
                target = self.format_element(self.random.choice(("out", "out", "out", "x")), True)
            case "field":
                target = self.format_field(self.random.choice(("points", "points_out")), True)
            case "matrix":
                target = self.format_matrix_element(
                    scope, self.random.choice(("matrix_out", "matrix_out", "matrix")), True)
            case _:
                target = self.format_buffer_element(scope)
        return [f"{target} {self.random.choice(('=', '=', '+='))} {self.format_real(scope)};"]

    def format_struct_store(self, scope: Scope) -> list[str]:
        target = self.format_element(self.random.choice(("points", "points_out")), True)
        fields = self.random.sample(range(self.field_count), self.field_count)
        if self.sample_bool(0.6):
            return [f"{target}.f{field} = {self.format_real(scope, 1)};" for field in fields]
        return format_block("", [f"struct Point point = {self.format_element('points')};",
                                 f"point.f{fields[0]} += {self.format_real(scope, 1)};",
                                 f"{target} = point;"])

    def format_search(self, scope: Scope) -> list[str]:
        random = self.random
        type = self.choose_real_type() if self.sample_bool(0.8) else INT
        relation = random.choice(RELATIONS)
        sign = "-" * relation.startswith(">")
        best = self.declare_carried("best", type, sign + random.choice(
            ("INFINITY", "INFINITY", "0.0f", "0.5f") if type.floating else ("1000", "0")))
        condition = choose_weighted(random, {
            f"candidate {relation} {best}": 5, f"!({best} {relation} candidate)": 1,
            f"i == 0 || candidate {relation} {best}": 1})
        self.has_guards = True
        update = (f"{best} = {condition} ? candidate : {best};" if self.sample_bool(0.3) else
                  f"if ({condition}) {best} = candidate, "
                  f"{self.declare_carried('index', random.choice(INTEGERS), '-1')} = i;")
        value = self.format_real(scope, random.randint(0, 2)) if type.floating else (
            self.format_integer(scope))
        return format_block("", [f"{type.name} candidate = {value};", update])

    def format_tail(self, scope: Scope) -> list[str]:
        """Returns statements that must run in the order of the outer loop's iterations."""
        kind = choose_weighted(self.random, {"search": 3, "sum": 2, "hash": 1, "last": 1,
                                             "histogram": 1, "append": 1.5 * (not scope.counters)})
        if kind == "search":
            return self.format_search(scope)
        if kind == "hash":
            name = self.declare_carried("hash", self.random.choice(INTEGERS), "p")
            return [f"{name} = {name} * {self.random.choice((1, 31))}ul + "
                    f"{self.format_integer(scope)};"]
        value = self.format_real(scope)
        if kind == "histogram":
            self.use_array("histogram", is_write=True)
            return [f"histogram[{self.format_integer(scope)} & 15] += {value};"]
        if kind == "append":
            self.use_array("list", is_write=True)
            if not self.append_count:
                self.declarations.append("int list_length = 0;")
                self.carried.append(Variable("list_length", INT))
            self.append_count += 1
            return [f"if ({self.format_condition(scope)}) list[list_length++] = {value};"]
        name = self.declare_carried(kind, self.choose_real_type(), "p")
        return [f"{name} {'+=' if kind == 'sum' else '='} {value};"]

    def format_dependence(self, scope: Scope) -> list[str]:
        random = self.random
        name = random.choice(("out", "out", "x"))
        self.use_array(name, is_write=True).margin = MAX_ROW_LENGTH
        other = random.choice(("i + 1", "i + 3", "i + 8", "i + 16", "i + p", "i / 2", "n - 1 - i",
                               "0", f"(unsigned){self.format_integer(scope, 0)} % n"))
        target, source = random.sample(("i", other), 2)
        return [f"{name}[{target}] = {name}[{source}] * 0.5f + {self.format_real(scope, 1)};"]

    def format_loop(self, scope: Scope, bound: str = "") -> list[str]:
        random = self.random
        name = self.create_name("k")
        bound = bound or choose_weighted(random, {"m": 6, "4": 1, "8": 2,
                                                  "n": 1.0 * (not scope.counters)})
        guard_weight = float(self.allows_guards)
        form = choose_weighted(random, {
            "up": 5, "down": 1, "halving": 1, "doubling": 0.5, "triangular": 1.5 * guard_weight,
            "data": 2 * guard_weight, "while": 1.5 * guard_weight,
            "do": 4 * guard_weight * bound.isdigit()})
        inner = replace(scope, counters=(*scope.counters, Counter(name, bound)),
                        jumps=(*scope.jumps, "break;", "break;", "continue;"))
        body = self.format_nested(inner)
        if form == "while":
            return [f"int {name} = -1;", *format_block(
                f"while (++{name} < {bound} && ({self.format_condition(inner)}))", body)]
        if form == "do":
            return [f"int {name} = 0;", *format_block(
                "do", body, f" while (++{name} < {bound} && ({self.format_condition(inner)}));")]
        start, end = "0", bound
        if form in ("triangular", "data"):
            self.has_guards = True
            limit = (f"(int)((unsigned){self.format_integer(scope, 1)} % ({bound} + 1))"
                     if form == "data" else random.choice(
                         ["i" if bound == "n" else f"(int)(i % ({bound} + 1))",
                          *scope.list_counters(bound)]))
            start, end = random.choice(((start, limit), (start, limit), (limit, end)))
        header = {"down": f"{bound} - 1; {name} >= 0; {name}--",
                  "halving": f"{bound} / 2; {name} > 0; {name} /= 2",
                  "doubling": f"1; {name} < {bound}; {name} *= 2"}.get(
                      form, f"{start}; {name} < {end}; {name} += {random.choice((1, 1, 1, 2))}")
        return format_block(f"for ({random.choice(('int', 'int', 'long'))} {name} = {header})",
                            body)

    def format_if(self, scope: Scope) -> list[str]:
        lines = format_block(f"if ({self.format_condition(scope)})", self.format_nested(scope))
        if self.sample_bool(0.5):
            lines += format_block("else", self.format_nested(scope))
        return lines

    def format_switch(self, scope: Scope) -> list[str]:
        self.has_guards = True
        lines = []
        for label in self.random.sample(("case 0", "case 1", "case 2", "case 3", "default"), 3):
            lines += format_block(f"{label}:", self.format_nested(scope, 1),
                                  " break;" * self.sample_bool(0.75))
        return format_block(f"switch ({self.format_integer(scope, 1)} & 3)", lines)

    def format_jump(self, scope: Scope) -> list[str]:
        action = self.format_assignment(scope) if self.sample_bool(0.5) else []
        return format_block(f"if ({self.format_condition(scope)})",
                            [*action, self.random.choice(scope.jumps)])

    def format_labeled_loop(self, scope: Scope) -> list[str]:
        label = self.create_name("done")
        inner = replace(scope, jumps=(*scope.jumps, *[f"goto {label};"] * 4))
        return [*self.format_loop(inner), f"{label}: __attribute__((unused));"]

    def format_helper_call(self, scope: Scope) -> list[str]:
        name, type = self.create_name("helper"), self.choose_real_type()
        inner = Scope((Variable("value", type),), jumps=("return value;", "return -value;") * 2,
                      depth=1, is_helper=True)
        body = self.format_loop(inner) if self.sample_bool(0.6) else self.format_nested(inner)
        self.helpers += format_block(
            f"static {self.random.choice(('', 'inline '))}{type.name} "
            f"{name}(PARAMETERS(), INDEX i, {type.name} value)", [*body, "return value;"])
        target = self.random.choice([variable for variable in scope.variables
                                     if variable.type.floating])
        return [f"{target.name} += {name}(ARGUMENTS, i, {self.format_real(scope, 1)});"]

    def format_statement(self, scope: Scope) -> list[str]:
        self.remaining_statements -= 1
        can_nest = scope.depth < MAX_DEPTH and self.remaining_statements > 0
        can_branch = can_nest and self.allows_guards
        in_kernel = not scope.is_helper
        weights: dict[Callable[[Scope], list[str]], float] = {
            self.format_assignment: 4, self.format_store: 1.5,
            self.format_tail: self.tail_weight * in_kernel * 0.5,
            self.format_dependence: self.dependence_weight,
            self.format_jump: min(len(scope.jumps), 6) * 0.5 * self.allows_guards,
            self.format_loop: 2.5 * can_nest, self.format_if: 2.5 * can_branch,
            self.format_switch: 0.6 * can_branch, self.format_labeled_loop: 0.7 * can_branch,
            self.format_helper_call: 1.0 * can_nest * in_kernel}
        return choose_weighted(self.random, weights)(scope)

    def format_nested(self, scope: Scope, max_count: int = 3) -> list[str]:
        scope = replace(scope, depth=scope.depth + 1)
        statement_count = self.random.randint(1, max_count if self.remaining_statements > 0 else 1)
        lines = [line for _ in range(statement_count - 1) for line in self.format_statement(scope)]
        if self.sample_bool(0.4):
            return [*lines, *self.format_statement(scope)]
        return [*lines, *self.format_assignment(scope)]

    def format_body(self, scope: Scope) -> list[str]:
        random = self.random
        lines = []
        is_single_loop = self.sample_bool(0.15)
        if is_single_loop:
            scope = replace(scope, depth=MAX_DEPTH)
            self.math_weight = 3
        types = [self.choose_real_type() for _ in range(random.randint(1, 2))]
        for type in types + [random.choice((INT, random.choice(INTEGERS)))] * self.sample_bool(0.5):
            declaration, scope = self.declare_variable(scope, type)
            lines += declaration
        if not is_single_loop and self.sample_bool(0.4):
            declaration, scope = self.declare_buffer(scope)
            lines += declaration
        elif not is_single_loop:
            lines += self.format_loop(scope)
        while self.remaining_statements > 0:
            lines += self.format_statement(scope)
        # The final stores use every variable, so that no statement is dead.
        reals = " + ".join(variable.name for variable in scope.variables if variable.type.floating)
        if self.tail_weight and self.sample_bool(0.3):
            lines.append(f"{self.declare_carried('sum', self.real_type, '0')} += {reals};")
        else:
            lines.append(f"{self.format_element('out', True)} = {reals};")
        lines += [f"{self.format_element('keys_out', True)} ^= {variable.name};"
                  for variable in scope.variables if not variable.type.floating]
        return lines + (self.format_tail(scope) if self.tail_weight else [])
