"""Usage: check-symbol-versions.py EXECUTABLE

Fails unless EXECUTABLE can run with the C and C++ libraries of a stock Debian 12.
"""

import re
import subprocess
import sys

MAX_VERSIONS = {"GLIBC": (2, 36), "GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13), "GCC": (12, 0, 0)}

headers = subprocess.check_output(["readelf", "--dynamic", "-V", sys.argv[1]], text=True)
versions = re.findall(r"Name: ([A-Z]+)_([\d.]+)", headers)
assert any(library == "GLIBC" for library, _ in versions), headers
for library, version in versions:
    if library in MAX_VERSIONS:
        assert tuple(map(int, version.split("."))) <= MAX_VERSIONS[library], (library, version)
for search_path in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", headers):
    assert all(path.startswith("/usr/lib/") for path in search_path.split(":")), search_path
