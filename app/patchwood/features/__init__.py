"""Pixels to patch descriptors."""
