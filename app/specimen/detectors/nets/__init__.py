"""All that needs torch. Import it only after `extra.require`."""
