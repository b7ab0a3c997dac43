"""The lit suites. Run one test with `lit build/test/DIRECTORY/NAME`."""

import os
import platform
import re
import sys

import lit.formats

config.name = "Tessera"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.tessera_build_dir, "test")
config.available_features.add(platform.machine())

# FileCheck, not, count and split-file come from here.
config.environment["PATH"] = os.pathsep.join(
    [config.llvm_tools_dir, config.environment["PATH"]]
)

# Inputs/compare.py says what %compare checks.
inputs = os.path.join(config.test_source_root, "Inputs")
config.substitutions += [
    ("%compare", f"{sys.executable} {inputs}/compare.py %tessera %clang %t"),
    ("%loops", "-fpolly-print-ast -fno-polly-register-tiling"),
    ("%inputs", inputs),
    ("%python", sys.executable),
]

# `--param native=x86-64-v3` tests as if on a processor without AVX-512.
if native_target := lit_config.params.get("native"):
    sys.path.append(inputs)
    from native_target import NativeTargetTests

    config.test_format = NativeTargetTests(execute_external=True)
    config.substitutions.append(("-march=native", f"-march={native_target}"))

# A name comes before any that it starts with.
for name, value in [
    ("%tessera++", os.path.join(config.tessera_build_dir, "bin", "tessera++")),
    ("%tessera", os.path.join(config.tessera_build_dir, "bin", "tessera")),
    ("%clang++", os.path.join(config.llvm_tools_dir, "clang++")),
    ("%clang", os.path.join(config.llvm_tools_dir, "clang")),
    ("%cmake", config.cmake),
    ("%build", config.tessera_build_dir),
]:
    config.substitutions.append((re.escape(name), value))
# jemalloc then overwrites freed memory, so that the compiler's use of it shows.
config.environment["MALLOC_CONF"] = "junk:true"
