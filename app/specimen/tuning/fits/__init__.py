"""Fits all that can be measured in the samples themselves, without a detector."""
