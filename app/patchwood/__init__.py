"""Patchwood learns to classify pictures from a few examples, on a CPU."""

from importlib.metadata import version

__version__ = version("patchwood")
