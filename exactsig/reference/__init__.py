"""Problem files, reference tables, weight files, and the grading of other backends."""

import importlib
from typing import TYPE_CHECKING, Any

from exactsig.reference.evaluation import Evaluation, evaluate

if TYPE_CHECKING:
    from exactsig.reference.grading import check
    from exactsig.reference.report import Report
    from exactsig.reference.tables.verifying import verify
    from exactsig.reference.tables.writing import write_table
    from exactsig.reference.weights import load_network

__all__ = ["Evaluation", "Report", "check", "evaluate", "load_network", "verify", "write_table"]

# Most of these need NumPy, which takes longer to import than a small problem takes to solve.
_HOMES = {
    "Report": "report",
    "check": "grading",
    "load_network": "weights",
    "verify": "tables.verifying",
    "write_table": "tables.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
