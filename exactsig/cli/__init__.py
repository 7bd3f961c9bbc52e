"""The `exactsig` command: arguments and printing. A command imports the mathematics only when it runs."""

from exactsig.cli.dispatch import main

__all__ = ["main"]
