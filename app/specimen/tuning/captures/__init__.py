"""Tuning for captures: fits the camera, screens and prints to real photos, with no template and no boxes."""
