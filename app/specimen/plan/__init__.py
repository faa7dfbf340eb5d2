"""From a request to records: checks it whole, resolves it, and decides each document."""
