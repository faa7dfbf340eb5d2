"""Invented people: tables of rows, generated attributes and portraits."""
