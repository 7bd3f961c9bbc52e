"""Runs random cases, and prints each failure and the counts by kind."""

import argparse
import signal
import time
from collections import Counter

from .cases import KINDS, names, run

# A case that takes longer than this, in CPU seconds, counts as a failure.
PATIENCE = 10


def give_up(*_):
    raise TimeoutError(f"no answer in {PATIENCE} s")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--kind", choices=KINDS, help="skip the cases of other kinds")
    parser.add_argument("--replay", metavar="NAME", help="run one case, with its traceback")
    options = parser.parse_args()
    if options.replay:
        return run(options.replay)
    signal.signal(signal.SIGVTALRM, give_up)
    counts, failures, seconds = Counter(), Counter(), Counter()
    for name in names(options.seed, options.cases):
        if options.kind not in (None, kind := name.partition(":")[0]):
            continue
        counts[kind] += 1
        start = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
        try:
            run(name)
        except KeyboardInterrupt:
            counts[kind] -= 1
            break
        except Exception as error:
            failures[kind] += 1
            print(name, repr(error)[:400], *getattr(error, "__notes__", ()), flush=True)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        seconds[kind] += time.process_time() - start
    for kind, count in counts.items():
        print(f"{kind:20} {count:8} cases {failures[kind]:5} failed {seconds[kind]:8.1f} s")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
