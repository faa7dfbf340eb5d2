"""Finds what separates a labelled set's classes without looking at the attack."""

from specimen.evaluation.audit.auditor import audit
from specimen.evaluation.audit.result import Audit, ProbeResult

__all__ = ["Audit", "ProbeResult", "audit"]
