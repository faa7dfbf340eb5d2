"""Reads scores files, and joins them to what each image really is."""
