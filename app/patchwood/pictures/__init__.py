"""Bytes to upright pixels, and archives to labelled files."""
