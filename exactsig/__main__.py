"""`python -m exactsig` is the command."""

from exactsig.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
