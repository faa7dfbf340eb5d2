"""Error rates, their intervals, and tests of their differences."""
