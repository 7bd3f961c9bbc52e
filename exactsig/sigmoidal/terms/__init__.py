"""Sequences over k of integrals of f against the shifts of a kernel, computed a whole run of k at a time.

Everything here uses the variable t = wx, in which the shifts are the integers.
"""
