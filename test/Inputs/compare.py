"""Usage: compare.py TESSERA CLANG TEMPORARY SOURCE [FLAG...]

Builds SOURCE with Tessera and with Clang, at -O2 unless a flag says otherwise,
and fails unless all of this holds:

- The diagnostics are those that the source expects, as with -verify.
- Each KERNEL is transformed, and no AS_WRITTEN function is. What stands between
  two of them, such as a template, belongs to the second.
- The remarks on a KERNEL contain the text of each `// PLAN:` line before it.
- At the largest size a KERNEL's first store comes from generated code, so the
  run-time tests do not always choose the original loops.
- Both builds leave the same bits at every size, on overlapping arrays too.

Tessera's standard output, such as the printed loops, is passed on.
"""

import os
import re
import subprocess
import sys

tessera, clang, temporary, source, *flags = sys.argv[1:]
inputs = os.path.dirname(__file__)
with open(source, encoding="utf-8") as file:
    text = file.read()
own_flags = [flag for flag in flags if "polly" in flag]
flags = ["-O2", "-I", inputs] + [flag for flag in flags if flag not in own_flags]
driver = ["--driver-mode=g++"] if source.endswith(".cpp") else []


def run(*command):
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"status {result.returncode} from {' '.join(command)}")
    return result.stdout


def build_programs():
    """Returns the line and the remark of each nest that was transformed."""
    harness, tested = f"{temporary}.harness.o", f"{temporary}.o"
    record = f"{temporary}.yaml"
    macros = [flag for flag in flags if flag.startswith("-D")]
    run(clang, "-O1", "-w", *macros, "-c", f"{inputs}/harness.c", "-o", harness)
    strict = ["-Xclang", "-verify"] if "expected-" in text else ["-Werror"]
    # Tests apply directives for their effect on the loops, and not for speed.
    strict.append("-Wno-backend-plugin")
    loops = run(
        tessera, *flags, *own_flags, *strict, "-c", source, "-o", tested,
        f"-foptimization-record-file={record}", "-foptimization-record-passes=tessera",
    )  # fmt: skip
    print(loops, end="")
    run(tessera, *driver, *flags, "-no-pie", tested, harness, "-lm", "-o", temporary)
    run(clang, *driver, *flags, "-w", source, harness, "-lm", "-o", f"{temporary}.ref")
    with open(record, encoding="utf-8") as file:
        pattern = r"--- !Passed\n[^}]*Line: (\d+)(?s:.*?)String: +(.*)"
        remarks = re.findall(pattern, file.read())
    return [(int(line), remark.replace("''", "'")) for line, remark in remarks]


def find_first_stores():
    """For each kernel, the function that stores first."""
    symbols = [line.split() for line in run("llvm-nm", "-n", temporary).splitlines()]
    starts = [(int(s[0], 16), s[2]) for s in symbols if len(s) == 3]
    return {
        name: [symbol for start, symbol in [(0, "nothing")] + starts if start <= int(at)][-1]
        for name, at in map(str.split, run(temporary, "stores").splitlines())
    }


def find_faults():
    transformed = build_programs()
    stores = find_first_stores()
    if not stores:
        yield "there is no kernel"
    first = 0
    for kernel in re.finditer(r"^(KERNEL|AS_WRITTEN)\((\w+)\) {(.*}$|(?s:.*?)^})", text, re.M):
        kind, name, _ = kernel.groups()
        last = text.count("\n", 0, kernel.end()) + 1
        remarks = [remark for line, remark in transformed if first < line <= last]
        plans = re.findall(r"^// PLAN: (.*)", "\n".join(text.split("\n")[first:last]), re.M)
        changed = bool(remarks)
        first = last
        if name not in stores:
            continue
        if changed != (kind == "KERNEL"):
            yield f"{name} is {'' if changed else 'not '}transformed"
        elif changed and ".tessera" not in stores[name]:
            yield f"{name} does not run its kernel: {stores[name]} stores first"
        for plan in plans:
            if not any(plan in remark for remark in remarks):
                yield f"the plan of {name} lacks \"{plan}\": {remarks}"
    outputs = [run(program).splitlines() for program in (temporary, f"{temporary}.ref")]
    for actual, expected in zip(*outputs, strict=True):
        if actual != expected:
            yield f"{actual}, but Clang's build gives {expected.split()[-1]}"


sys.exit("\n".join(find_faults()) or 0)
