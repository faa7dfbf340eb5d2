"""Tampering, printing and showing on a screen."""
