"""Finds what separates a labelled set's classes without looking at the attack."""

from specimen.evaluation.audit.auditing import audit
from specimen.evaluation.audit.result import Audit, Finding

__all__ = ["Audit", "Finding", "audit"]
