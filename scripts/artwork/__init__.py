"""Draws the artwork of the bundled templates: `python -m scripts.artwork`."""
