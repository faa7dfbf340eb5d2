"""Template specs, their control parameters, and fonts."""
