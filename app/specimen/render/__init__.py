"""Draws a record's values on a template."""
