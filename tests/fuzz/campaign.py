"""Runs each fuzzer in turn for its share of the inputs, and prints what each has covered."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
# Each target's share of the inputs in percent, and its longest input.
TARGETS = {"model": (25, 2048), "journal": (20, 2048), "openpilot": (15, 2048), "npy": (40, 256)}
# Recording each allocation's stack would take most of the time. A run on the finding alone shows them.
FAST_ASAN = "malloc_context_size=0:quarantine_size_mb=8"


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name, options):
    share, longest = TARGETS[name]
    corpus, log = options.folder / f"{name}.corpus", options.folder / f"{name}.log"
    if not options.keep_corpus:
        corpus = corpus.with_suffix(".scratch")
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(exist_ok=True)
    flags = {
        "runs": options.inputs * share // 100,
        "seed": options.seed,
        "max_len": longest,
        "timeout": 60,
        "malloc_limit_mb": 256,
        "reload": 0,
        "artifact_prefix": f"{options.folder}/{name}-",
    }
    if options.seed:
        # Comparisons of addresses would steer it differently in each run.
        flags["use_cmp"] = 0
    command = [options.folder / name, corpus, HERE / "inputs" / name]
    start = children_seconds()
    with log.open("w") as file:
        status = subprocess.call(
            command + [f"-{flag}={value}" for flag, value in flags.items()],
            stderr=file,
            env={"ASAN_OPTIONS": FAST_ASAN, "UBSAN_OPTIONS": "print_stacktrace=1"} | os.environ,
        )
    text = log.read_text(errors="replace")
    if status:
        report = re.sub(r"^#\d.*\n", "", text, flags=re.MULTILINE)
        sys.exit(f"{report}\n{name} has a finding. Fix it, and keep its input in {command[-1]}")
    inputs, edges = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", text).groups()
    seconds = children_seconds() - start
    print(f"{name:10} {int(inputs):10,} inputs {int(edges):6,} edges {seconds:6.0f} s of CPU", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the fuzzers, and gets their logs and findings")
    parser.add_argument("--inputs", type=int, required=True, help="for all targets together")
    parser.add_argument("--seed", type=int, default=0, help="by default a random one")
    parser.add_argument("--keep-corpus", action="store_true", help="go on from the previous run's")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=TARGETS)
    options = parser.parse_args()
    for name in options.only:
        fuzz(name, options)


if __name__ == "__main__":
    main()
