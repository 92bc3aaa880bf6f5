"""python -m tests.faults COUNT [FIRST_SEED]: runs that many seeded fault schedules."""

import argparse
import sys
import time
from collections import Counter

from tests.faults.schedule import run_schedule

parser = argparse.ArgumentParser(prog="python -m tests.faults", description="Runs seeded fault schedules.")
parser.add_argument("count", type=int)
parser.add_argument("first_seed", type=int, nargs="?", default=0)
options = parser.parse_args()

began, tally, failures = time.monotonic(), Counter(), 0
for seed in range(options.first_seed, options.first_seed + options.count):
    try:
        run_schedule(seed, tally)
    except Exception as error:
        if options.count == 1:
            raise
        failures += 1
        print(f"seed {seed}: {error!r:.300}", flush=True)
print(", ".join(f"{count} {fault}" for fault, count in sorted(tally.items())))
print(f"{options.count} schedules, {failures} failed, in {time.monotonic() - began:.0f} s")
sys.exit(bool(failures))
