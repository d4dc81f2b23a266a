"""The timing suite: `python -m benchmarks.speed DATA`."""
