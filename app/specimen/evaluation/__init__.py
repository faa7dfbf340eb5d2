"""Judges detectors by their scores, and sets of images by what they hold."""
