"""The options that the random tester and the directive fuzzer share."""
import argparse
import os
import shlex
import shutil
from pathlib import Path


def parse_seed_range(text: str) -> range:
    first, _, end = text.partition(":")
    seeds = range(int(first), int(end) if end else int(first) + 1)
    if not seeds:
        raise argparse.ArgumentTypeError("the range is empty")
    return seeds


def parse_command(text: str) -> tuple[str, ...]:
    program, *flags = shlex.split(text)
    path = shutil.which(program)
    if not path:
        raise argparse.ArgumentTypeError(f"cannot find {program}")
    return os.path.abspath(path), *flags


def create_common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--tessera", type=parse_command, default="build/bin/tessera",
                        metavar="COMMAND", help="the compiler under test, with any extra flags")
    parser.add_argument("--seeds", type=parse_seed_range, default="0:200", metavar="FIRST[:END]",
                        help="one seed, or those from FIRST up to but not including END")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="workers")
    parser.add_argument("--failures", type=Path, default="build/random-failures",
                        metavar="DIRECTORY", help="where failing programs are saved")
    return parser
