"""Exact and certified mathematics of shallow neural approximation."""
