"""Matches a user's samples: imports a template from them, and tunes its parameters."""
