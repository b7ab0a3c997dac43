"""Reads IR and prints what it says to Tessera, with its references resolved.

    function NAME
    marker a = %a.addr, size 8
    loop i: tile@3:9 sizes(8, 8); reverse@2:17

With --names it prints the table of source names instead.
"""

import re
import sys

ir = sys.stdin.read()
nodes = dict(re.findall(r"^(!\d+) = (?:distinct )?(.*)$", ir, re.M))
attributes = dict(re.findall(r'^attributes (#\d+) = .*"tessera.array"="([^"]*)"', ir, re.M))


def unescape(text):
    raw = re.sub(rb"\\(\w\w)", lambda code: bytes([int(code[1], 16)]), text.encode())
    return raw.decode()


def read(operand, parent=None):
    """A string, a number or a location as text, and a tuple as a list."""
    if operand.startswith('!"'):
        return unescape(operand[2:-1])
    if operand not in nodes or operand == parent:
        return operand.split()[-1]
    if place := re.match(r"!DILocation\(line: (\d+), column: (\d+)", nodes[operand]):
        return ":".join(place.groups())
    operands = re.findall(r'!"[^"]*"|!\d+|i\d+ -?\d+', nodes[operand])
    return [read(inner, operand) for inner in operands]


def directive(kind, *fields):
    for key, *values in fields:
        if key == "location":
            kind += "@" + values[0]
        else:
            kind += f" {key}({', '.join(values)})" if values else " " + key
    return kind


def print_loop(node):
    properties = [item for item in read(node) if isinstance(item, list)]
    counter = [values[0] for key, *values in properties if key == "tessera.counter"]
    stack = [directive(*values) for key, *values in properties if key == "tessera.directive"]
    if counter or stack:
        print(f"loop {''.join(counter)}: {'; '.join(stack)}".rstrip())


def print_functions():
    for line in ir.splitlines():
        if function := re.match(r'define .*?@"?([^"(]+)', line):
            print("function", function[1])
        elif marker := re.search(r"call void @tessera.array\(ptr (.*), i64 (\d+)\) (#\d+)", line):
            print(f"marker {unescape(attributes[marker[3]])} = {marker[1]}, size {marker[2]}")
        elif loop := re.search(r"!llvm.loop (!\d+)", line):
            print_loop(loop[1])


def print_names():
    for node in re.findall(r"!\d+", "".join(re.findall(r"^!tessera.names = .*", ir, re.M))):
        kind, _, line, column, text, array = read(node)
        print(f"{line}:{column} {kind} {text}" + (f" of {array}" if array else ""))


print_names() if "--names" in sys.argv else print_functions()
