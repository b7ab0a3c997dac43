"""Checks that each function in the IR on stdin has the attributes in argv."""

import re
import sys

module = sys.stdin.read()
groups = dict(re.findall(r"^attributes (#\d+) = (.*)", module, re.MULTILINE))
functions = re.findall(r"^define .*?@([^(]+)\(.* (#\d+)", module, re.MULTILINE)
assert any(name.startswith("__tessera_") for name, _ in functions), "no runtime"
for name, group in functions:
    for attribute in sys.argv[1:]:
        assert attribute in groups[group], f"{name} lacks {attribute}"
