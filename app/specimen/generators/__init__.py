"""Generators that are learned from data. Only `settings` and `stored` can be imported without torch."""
