"""The paper's experiments and the peers. Run each as `uv run python -m benchmarks.NAME DATA_FOLDER`."""
