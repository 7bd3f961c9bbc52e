"""Deciding an equation or inequality for all values in given ranges."""

from proofs.decision.strategy import decide, for_all

__all__ = ["decide", "for_all"]
