"""Finding claims: those of the two papers, and those in a user's file."""

import difflib
import importlib
import pkgutil
import runpy
import sys
import traceback
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from exactsig.errors import InputError
from proofs.lemma import Claim, defined_in

_PACKAGES = ("proofs.cs", "proofs.djk")


def ledger() -> list[Claim]:
    """Every claim about the two papers."""
    claims = []
    for package in map(importlib.import_module, _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            claims += defined_in(vars(importlib.import_module(module.name)))
    return _distinct(claims)


def load(path: str | Path) -> list[Claim]:
    """Run a Python file, as `python` would, and return the claims that it defines."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        claims = defined_in(runpy.run_path(str(path)))
    except (Exception, SystemExit) as error:
        raise InputError(describe_error(error, str(path))) from error
    if not claims:
        raise InputError(f"{path} defines no claims; decorate a function with @proofs.claim")
    return _distinct(claims)


def select(targets: Sequence[str]) -> list[Claim]:
    """The claims named by ids and by paths of Python files; the whole ledger when there are none."""
    if not targets:
        return ledger()
    paths = dict.fromkeys(target for target in targets if target.lower().endswith(".py"))
    own = _distinct([claim for path in paths for claim in load(path)])
    named = [find(target, own) for target in targets if target not in paths]
    return list(dict.fromkeys([*own, *named]))


def find(id: str, among: Iterable[Claim] = ()) -> Claim:
    """The claim with this id, in `among` or else in the ledger."""
    known = {claim.id: claim for claim in among}
    if id not in known:
        known |= {claim.id: claim for claim in ledger()}
    if id not in known:
        close = difflib.get_close_matches(id, known, n=1)
        hint = f"did you mean {close[0]}?" if close else "`exactsig prove` lists them all"
        raise InputError(f"no claim has the id {id!r}; {hint}")
    return known[id]


def describe_error(error: BaseException, filename: str) -> str:
    """One line for an exception from a claims file, with the last line of that file that it passed."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename
    ]
    where = f"{filename}, line {lines[-1]}" if lines else filename
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{where}: {kind}{error}"


def _distinct(claims: list[Claim]) -> list[Claim]:
    for id, count in Counter(claim.id for claim in claims).items():
        if count > 1:
            raise InputError(f"{count} claims share the id {id!r}")
    return claims
