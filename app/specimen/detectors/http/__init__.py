"""A vendor's detector, reached over HTTP."""
