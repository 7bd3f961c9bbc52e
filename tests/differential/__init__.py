"""Random cases, each checked against an independent method. See docs/testing.md."""
