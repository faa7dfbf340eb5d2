"""The service's catalogue and files."""
