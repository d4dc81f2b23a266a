"""Each module has `measure(bench)`, which yields rows, and can be run alone."""
