"""Deciding one equation or inequality for all values in given ranges."""
