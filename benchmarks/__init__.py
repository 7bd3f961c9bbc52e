"""Speed against peers, as ratios within one run. Run with `python -m benchmarks`."""
