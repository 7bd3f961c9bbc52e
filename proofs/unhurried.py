"""`decide` and `for_all` for the ledger, whose verdicts must not depend on how fast or busy a machine is.

Each of its questions is settled by the first method that is tried, and here that method gets hours.
"""

from functools import partial

from proofs import decision

SECONDS = 500_000

decide = partial(decision.decide, seconds=SECONDS)
for_all = partial(decision.for_all, seconds=SECONDS)
