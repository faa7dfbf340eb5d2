"""Tells a detector that is out of order from one that finds some images hard."""

from collections import Counter
from collections.abc import Mapping

from specimen.core.errors import SpecimenError
from specimen.detectors.actions import UNDECIDED

_CAUSES = {
    "unreachable": "there is no connection; check the URL, and that the service is running",
    "timeout": "it does not answer in time; if it is only slow, add it again with a longer --timeout",
    "cut-off": "it closes the connection without an answer",
    "web-page": "it answers with a web page (HTML), as a login or a proxy does; check the URL and the key",
    "bad-answer": "there is no score in its answer; check --score-path, or name its verdicts",
    "refused": "it declines to score",
    "review": "it wants a person to look",
    "retake": "it wants another photo",
    "unreadable": "the file is not an image that can be read",
    "error": "the function raised an exception, which was logged",
    "no-answer": "the function returned None",
    "http-3": "it redirects, and images are sent only to the URL that you gave; add it with the final URL",
    "http-4": "it rejects the request; check --field",
    "http-401": "it wants a valid key; see --header",
    "http-402": "it wants payment",
    "http-403": "the key is wrong or lacks the right; see --header",
    "http-404": "there is nothing at that URL; check its path",
    "http-405": "that URL takes no POST; check its path",
    "http-407": "the proxy wants a password",
    "http-413": "the file is too large for it",
    "http-429": "it gets too many requests, or the quota is spent; add it again with --rate",
    "http-5": "it has a fault of its own",
}
_OUTAGES = ("unreachable", "web-page", "http-3", *(f"http-{n}" for n in (401, 402, 405, 407, 429, 502, 503)))
_REFUSALS = ("refused", *(f"http-{n}" for n in (400, 413, 415, 422)))
# How many in a row end the work: before the service has ever given a score, and after. No image can cause an
# outage. Hard images can cause the other two, and data is often sorted so that they come together.
_LIMITS = {"outage": (3, 3), "fault": (8, 50), "refusal": (50, None)}


class VendorError(SpecimenError):
    """A vendor's service is out of order, or was added with the wrong settings."""


def cause_of(status: str) -> str:
    """A non-response's status, with what it means and what to do."""
    cause = _CAUSES.get(status) or _CAUSES.get(status[:6])
    return f"{status} ({cause})" if cause else status


def require_a_score(name: str, statuses: Mapping[str, int]) -> None:
    """A scoring in which no image got a score has failed, however few they were."""
    if statuses and not statuses.get("ok"):
        commonest = max(statuses, key=statuses.__getitem__)
        raise SpecimenError(f"{name} gave no score for any image: {cause_of(commonest)}")


class Streak:
    """The non-responses since a service's last score, in the order of the images."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._counts: Counter[str] = Counter()

    def add(self, status: str, detail: str, *, reached: bool, scored: bool) -> None:
        """Raises where it is no use going on. The service was `reached`, or has `scored`, at some time."""
        if status in ("ok", *UNDECIDED):
            self._counts.clear()
        elif status != "unreadable":
            outage = status.startswith(_OUTAGES) or not reached
            kind = "outage" if outage else "refusal" if status in _REFUSALS else "fault"
            self._counts[kind] += 1
            if (limit := _LIMITS[kind][scored]) and self._counts[kind] >= limit:
                why = cause_of(status) + (f": {detail}" if detail else "")
                raise VendorError(f"{self._name} gave no score for {limit} images in a row: {why}")
