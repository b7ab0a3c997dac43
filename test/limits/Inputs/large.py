"""Usage: large.py SHAPE COUNT

Prints a C file that has COUNT of something: see the functions below.
"""

import sys


def loops(counters):
    return "".join(f"for (int {name} = 0; {name} < n; {name}++)\n" for name in counters)


def function(body, name="f", parameters=""):
    arrays = "double a[n][n], double b[n][n], double c[n][n]"
    return f"void {name}(int n, {arrays}{parameters}) {{\n{body}}}\n"


PRODUCT = loops("ijk") + "c[i][j] += a[i][k] * b[k][j];\n"


def functions(count):
    return "".join(function(PRODUCT, f"f{index}") for index in range(count))


def nests(count):
    return function(PRODUCT * count)


def arrays(count):
    parameters = "".join(f", double x{k}[n][n]" for k in range(count))
    body = "".join(f"x{k}[j][i] = a[j][i];\n" for k in range(count))
    return function(loops("ij") + f"{{\n{body}}}\n", parameters=parameters)


def levels(count):
    counters = [f"i{index}" for index in range(count)]
    inner, outer = counters[-1], counters[-2]
    return function(loops(counters) + f"c[{inner}][{outer}] += a[i0][{inner}];\n")


def statements(count):
    body = "".join(f"c[j + {k}][i] += a[j][i + {k}];\n" for k in range(count))
    return function(loops("ij") + f"{{\n{body}}}\n")


def instructions(count):
    body = "".join(f"x = x * x + a[j][{k}];\n" for k in range(count))
    return function(loops("ij") + f"{{\ndouble x = 0;\n{body}c[j][i] = x;\n}}\n")


def expression(count):
    body = "x = x * x + 0.125;\n" * count
    return function(loops("ij") + f"{{\ndouble x = a[j][i];\n{body}c[i][j] = x;\n}}\n")


def directed_expression(count):
    return expression(count).replace("for", "#pragma tessera interchange\nfor", 1)


def call_chain(count):
    text = "double g0(double x) { return x + 1; }\n"
    for k in range(count):
        text += f"double g{k + 1}(double x) {{ return g{k}(x); }}\n"
    return text + function(loops("ij") + f"c[j][i] = g{count}(a[j][i]);\n")


def hashes(count):
    body = "s = (s * 75 + 74) % 65537;\n" * count
    test = "if (s % 10 < 3) c[i][j] = a[j][i];\n"
    return function(loops("ij") + f"{{\nunsigned s = i * 75 + j;\n{body}{test}}}\n")


def remainders(count):
    """Every pair of these statements has a dependence that is hard to find."""
    body = "".join(
        f"c[(i + j) % {k + 2}][j / {k + 3}] += c[(i + {k}) % 7][(i + j) / 5];\n"
        for k in range(count)
    )
    return function(loops("ij") + f"{{\n{body}}}\n")


def conditions(count):
    parameters = "".join(f", int m{k}" for k in range(count))
    body = "".join(f"if (i + {k} * j != m{k})\n" for k in range(count))
    return function(loops("ij") + body + "c[j][i] += a[j][i];\n", parameters=parameters)


def calls(count):
    """Inlining all of it would make 2 to the COUNT copies."""
    text = "static double g0(double x) { return x * x + 1; }\n"
    for k in range(count):
        text += f"static double g{k + 1}(double x) {{ return g{k}(g{k}(x)); }}\n"
    return text + function(loops("ij") + f"c[j][i] = g{count}(a[j][i]);\n")


print(globals()[sys.argv[1]](int(sys.argv[2])))
