"""What a user can ask for. Each operation is one request, one function and one result.

The Python call, the command, `--server`, the route and the job all follow from those.
"""
