"""Runs every benchmark, each in a process of its own: python -m benchmarks [NAME ...]"""

import subprocess
import sys

BENCHMARKS = (
    "grader",
    "query",
    "joins",
    "prose",
    "judge",
    "routing",
    "cache",
    "service",
    "batch",
    "review",
    "evaluation",
)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No such benchmark: {', '.join(sorted(unknown))}. There are: {', '.join(BENCHMARKS)}.")
    codes = []
    for name in names or BENCHMARKS:
        print(f"\n## {name}", flush=True)
        codes.append(subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode)
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
