"""A client of a Specimen service."""

from specimen.client.client import Client
from specimen.client.connection import ServiceError
from specimen.client.job import Job, Status

__all__ = ["Client", "Job", "ServiceError", "Status"]
