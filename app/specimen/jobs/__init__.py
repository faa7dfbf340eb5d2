"""Durable workflows and the workers that run them."""
