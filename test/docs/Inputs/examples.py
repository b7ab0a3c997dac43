"""Usage: examples.py BIN PAGE

Saves each `c` or `cpp` block of a page in turn as nest.c or nest.cpp. If a `console` block comes
next, its commands must print what it shows, where "..." stands for any text. Otherwise the example
must compile without a warning, and be transformed if it has a directive other than `keep`.
"""

import os
import re
import subprocess
import sys

os.environ["PATH"] = sys.argv[1] + os.pathsep + os.environ["PATH"]
with open(sys.argv[2], encoding="utf-8") as page:
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read(), re.M | re.S)


def expect(command, shown):
    result = subprocess.run(
        command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    pattern = ".*".join(map(re.escape, re.split(r" *\.\.\.\n?", shown)))
    if result.returncode or not re.fullmatch(pattern, result.stdout, re.S):
        sys.exit(f"$ {command}\n{result.stdout}\nThe page has:\n{shown}")


assert any(language == "c" for language, _ in blocks)
for (language, text), (following, _) in zip(blocks, blocks[1:] + [("", "")]):
    if language == "console":
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
            expect(command, shown)
    elif language in ("c", "cpp"):
        with open(f"nest.{language}", "w", encoding="utf-8") as example:
            example.write(text)
        if following != "console":
            directed = re.search(r"#pragma (?!tessera keep)", text)
            expect(
                f"tessera -O2 -Wall -Werror -fopenmp -Rpass=tessera -c nest.{language}",
                "...transformed the nest..." if directed else "",
            )
