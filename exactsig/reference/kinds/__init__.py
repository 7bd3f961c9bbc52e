"""One module for each kind of problem, imported only when a problem of that kind is met.

A module lists its keys in `FIELDS` and defines `solve(problem)`. That returns nested dicts and lists whose
leaves are unrefined `Value`s, results of `problem.at_points`, or plain text, integers, booleans and None.
"""
