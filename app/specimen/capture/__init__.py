"""Wear, the scanner and the phone camera."""
