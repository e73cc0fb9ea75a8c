"""Times jsonfix beside json_repair and repairjson: `cargo xtask packages python --bench FILE…`."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import jsonfix

Reader = Callable[[str], Any]

ROUNDS = 7
# Long enough for the clock, and short enough that most rounds are not disturbed.
ROUND_SECONDS = 0.05

json_repair = import_module("json_repair")
repairjson = import_module("repairjson")

# Each is behind one Python call, so that none is spared that cost.
READERS: dict[str, Reader] = {
    "jsonfix.repair": lambda text: jsonfix.repair(text).text,
    "repairjson.repair": lambda text: repairjson.repair(text),
    "jsonfix.loads": lambda text: jsonfix.loads(text, allow_cut=True, allow_guess=True),
    "json_repair.loads": lambda text: json_repair.loads(text),
}
TEXT_READERS = ("jsonfix.repair", "repairjson.repair")


def seconds_for(read: Reader, texts: Sequence[str], passes: int) -> float:
    """CPU time for one pass. A text that is refused counts like any other."""
    started = time.process_time()
    for _ in range(passes):
        for text in texts:
            try:
                read(text)
            except (ValueError, RecursionError):
                pass
    return (time.process_time() - started) / passes


def best_microseconds(texts: Sequence[str], readers: Sequence[Reader]) -> list[float]:
    """Each reader's best round, for one text. The readers take turns, so that load falls on all alike."""
    passes = [max(1, int(ROUND_SECONDS / max(seconds_for(read, texts, 1), 1e-6))) for read in readers]
    turns = list(zip(readers, passes, strict=True))
    rounds = [[seconds_for(read, texts, count) for read, count in turns] for _ in range(ROUNDS)]
    return [min(times) / len(texts) * 1e6 for times in zip(*rounds, strict=True)]


def is_right(name: str, case: dict[str, Any]) -> bool:
    try:
        result = READERS[name](case["input"])
        return bool((json.loads(result) if name in TEXT_READERS else result) == case["expect"])
    except (ValueError, RecursionError):
        return False


def read_cases(path: Path) -> list[dict[str, Any]]:
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    case = {"input": path.read_bytes().decode()}
    wanted = path.with_suffix(".want.json")
    return [case | {"expect": json.loads(wanted.read_bytes())} if wanted.exists() else case]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main(paths: Sequence[Path]) -> None:
    files = {path.name: read_cases(path) for path in paths}
    print_row("Input", *(f"`{name}`, µs" for name in READERS), "Text, times as fast", "Value, times as fast")
    print("|---" * 7 + "|")
    for name, cases in files.items():
        times = best_microseconds([case["input"] for case in cases], list(READERS.values()))
        ratios = [times[1] / times[0], times[3] / times[2]]
        print_row(name, *(f"{figure:.1f}" for figure in times + ratios))
    print()
    print_row("Input", "Labelled texts", *(f"`{name}`, right" for name in READERS))
    print("|---" * 6 + "|")
    for name, cases in files.items():
        labelled = [case for case in cases if "expect" in case and "schema" not in case]
        if labelled:
            print_row(name, len(labelled), *(sum(is_right(reader, case) for case in labelled) for reader in READERS))


def push(text: str) -> object:
    parser = jsonfix.PushParser()
    for at in range(0, len(text), 16):
        parser.push(text[at : at + 16])
    return parser.finish()


def time_job(name: str, only_once: bool) -> None:
    """One row of `cargo xtask bench all`, on the files that it has put in this folder."""
    text, twin, schema = (Path(file).read_text("utf-8") for file in ("input", "twin", "schema.json"))
    compiled = jsonfix.Schema(json.loads(schema))
    jobs: dict[str, Reader] = {
        "repair": READERS["jsonfix.repair"],
        "schema": lambda text: jsonfix.loads(text, compiled),
        "push": push,
        "status": jsonfix.status,
    }
    jobs[name](text)
    if only_once:
        return
    is_repair = name == "repair"
    baseline: Reader = READERS["repairjson.repair"] if is_repair else lambda _: json.loads(twin)
    times = best_microseconds([text], [jobs[name], baseline])
    print(json.dumps([times[0] / 1e6, times[1] / 1e6, "repairjson" if is_repair else "json.loads"]))


if __name__ == "__main__" and sys.argv[1:2] == ["--job"]:
    time_job(sys.argv[2], "--once" in sys.argv)
elif __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
