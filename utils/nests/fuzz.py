"""Corrupts the directives of random programs. Tessera may reject them, but not crash or hang.

A seed always gives the same file. The exit status is 1 if any file fails.
"""
import re
import shlex
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

from .builder import choose_weighted
from .generate import generate_batch
from .options import create_common_parser
from .print_batch import print_batch
from .toolchain import FailureKind, compile_file, get_source_name, make_tested_command

WORDS = """tessera clang loop tile pack id interchange reverse unrolling unrollingandjam fuse
fission skew parallelize_thread keep unchecked sizes floor_ids tile_ids peel rectangular array
allocate malloc align permutation permuted_ids reversed_id factor full unrolled_ids fused_id
split_at fissioned_ids skewed_id push pop vectorize enable omp i j k t x1 x2 a b c m n data int
sizeof nullptr NAME __LINE__ ( ( ) ) , , [ ] { } -> . :: ; ... # ## * & - < > = ? : " ' \\ /* //
"text" 'c' \N{GREEK SMALL LETTER PI} \0""".split()
NUMBERS = ("0", "-1", "1", "3", "1000000", "2147483647", "2147483648", "1099511627776",
           "9223372036854775807", "18446744073709551615u", "99999999999999999999999", "1.5",
           "1/0", "1<<70", "n", "sizeof(int)", "(__int128)1<<100")
TOKEN = re.compile(r"\w+|->|\S")


def corrupt_line(random: Random, line: str) -> str:
    tokens = TOKEN.findall(line.removeprefix("#pragma")) or ["tile"]
    numbers = [index for index, token in enumerate(tokens) if token.isdigit()]
    index, other = random.randrange(len(tokens)), random.randrange(len(tokens))
    match choose_weighted(random, {"number": 8 * bool(numbers), "delete": 2, "insert": 2,
                                   "replace": 3, "swap": 2, "cut": 1, "repeat": 1.5,
                                   "unchecked": 1}):
        case "number":
            tokens[random.choice(numbers)] = random.choice(NUMBERS)
        case "delete":
            del tokens[index]
        case "insert":
            tokens.insert(index, random.choice(WORDS))
        case "replace":
            tokens[index] = random.choice(WORDS)
        case "swap":
            tokens[index], tokens[other] = tokens[other], tokens[index]
        case "cut":
            del tokens[index:]
        case "repeat":
            repeated = tokens[index:index + random.randint(1, 4)]
            tokens[index:index] = repeated * random.choice((1, 1, 3, 200))
        case "unchecked":
            tokens.append("unchecked")
    return " ".join(["#pragma", *tokens])


def corrupt_source(random: Random, source: str) -> str:
    kernel = source[:source.rindex("#ifdef REFERENCE")]
    kernel = re.sub(r' *_Pragma\("(.*)"\)', r"#pragma \1", kernel)
    lines = re.sub(r"#ifdef __tessera__\n(.*)\n#endif", r"\1", kernel).splitlines()
    for _ in range(choose_weighted(random, {1: 6, 2: 2, 4: 1})):
        directives = [index for index, line in enumerate(lines) if line.startswith("#pragma")]
        index = random.choice(directives)
        match choose_weighted(random, {"garble": 10, "stack": 1.5, "move": 2}):
            case "garble":
                lines[index] = corrupt_line(random, lines[index])
            case "stack":
                lines[index:index] = [lines[index]] * random.choice((1, 1, 5, 100))
            case "move":
                target = random.randint(directives[0] - 2, len(lines))
                lines.insert(target, lines.pop(index))
    return "\n".join(lines) + "\n"


def fuzz_seed(tessera: tuple[str, ...], failures: Path, seed: int) -> FailureKind | None:
    batch = generate_batch(range(seed, seed + 1), automatic=False)
    text = corrupt_source(Random(f"garble {seed}"), print_batch(batch).text)
    name = "garbled-" + get_source_name(batch)
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, name)
        source.write_text(text)
        failure = compile_file(make_tested_command(tessera, batch, source)).failure
    if failure and failure.kind is not FailureKind.COMPILE_ERROR:
        failures.mkdir(parents=True, exist_ok=True)
        command = shlex.join(make_tested_command(tessera, batch, Path(name)))
        (failures / name).write_text(f"// {command}\n{text}")
        print(f"{failures / name}: {failure.symptom}", flush=True)
    return failure.kind if failure else None


def main() -> int:
    options = create_common_parser(__doc__).parse_args()
    with ProcessPoolExecutor(options.jobs) as workers:
        outcomes = Counter(workers.map(partial(fuzz_seed, options.tessera, options.failures),
                                       options.seeds))
    print(f"{outcomes[None]:7} accepted\n{outcomes[FailureKind.COMPILE_ERROR]:7} rejected")
    for kind in (FailureKind.CRASH, FailureKind.SLOW_COMPILE):
        print(f"{outcomes[kind]:7} {kind.value}")
    return int(bool(outcomes[FailureKind.CRASH] or outcomes[FailureKind.SLOW_COMPILE]))
