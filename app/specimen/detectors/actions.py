"""What a verification system does with an image: the four outcomes, in the words that vendors use."""

import re
from typing import Literal, TypeAlias

Action: TypeAlias = Literal["accept", "reject", "review", "retake"]
UNDECIDED = ("review", "retake")
"""These are neither verdict. Without a score, each is the status of a non-response."""
_WORDS: dict[Action, str] = {
    "accept": r"accept(ed)?|approved?|pass(ed)?|clear|verified",
    "reject": r"reject(ed)?|declined?|den(y|ied)|fail(ed)?",
    "review": r"(manual|needs|for|in|under)?review(required|needed)?|manual|refer(red)?|consider|escalated?",
    "retake": r"retake|recapture|rescan|retry|tryagain|resubmit|resubmission(requested)?",
}


def action_named(text: str) -> Action | None:
    word = re.sub(r"[\s_-]", "", text[:50].lower())
    return next((action for action, words in _WORDS.items() if re.fullmatch(words, word)), None)
