"""The benchmarks that need no GPU."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench import merge, recorder_memory, regions, sampler, scale, startup, tables

PARTS = {
    "regions": regions.measure,
    "start-up": startup.measure,
    "sampler": sampler.measure,
    "scale": scale.measure,
    "merge": merge.measure,
    "recorder-memory": recorder_memory.measure,
}


def main() -> int:
    parser = argparse.ArgumentParser("make bench BENCH_ARGS=", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="may be repeated")
    verdicts: list[tables.Verdict] = []
    for part in parser.parse_args().part or PARTS:
        print(f"Measuring {part}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as folder:
            verdicts += PARTS[part](Path(folder))
    print(tables.processor(), "", tables.verdicts(verdicts), sep="\n")
    return tables.exit_code(verdicts)


if __name__ == "__main__":
    sys.exit(main())
