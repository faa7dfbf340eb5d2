"""The panel's detectors: each is one or more families of features, a learner, and a way to pool fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from specimen.core.geometry import Array
from specimen.core.randomness import stream
from specimen.studies.panel.features import Features

FOLDS = 5
_FEW = 8
Scorer = Callable[[Array], Array]
Learner = Callable[[Array, Array], Scorer]
"""From rows, and whether each is forged, to a function that scores rows."""


def _deciding(model: Callable[[], Any]) -> Learner:
    return lambda rows, forged: model().fit(rows, forged).decision_function


def _forest(rows: Array, forged: Array) -> Scorer:
    model = ExtraTreesClassifier(40, min_samples_leaf=2, class_weight="balanced", random_state=0)
    model.fit(rows, forged)
    return lambda new: model.predict_proba(new)[:, 1]


def _bayes(rows: Array, forged: Array) -> Scorer:
    model = GaussianNB(priors=(0.5, 0.5), var_smoothing=0.01).fit(rows, forged)
    return lambda new: np.diff(model.predict_joint_log_proba(new))[:, 0]


def _mahalanobis(rows: Array, forged: Array) -> Scorer:
    model = LedoitWolf().fit(rows[~forged])
    return lambda new: np.log1p(model.mahalanobis(new))


def _neighbours(rows: Array, forged: Array) -> Scorer:
    model = NearestNeighbors(n_neighbors=min(3, int((~forged).sum()))).fit(rows[~forged])
    return lambda new: model.kneighbors(new)[0].mean(axis=1)


_linear = _deciding(lambda: LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000))
_kernel = _deciding(lambda: SVC(class_weight="balanced"))


@dataclass(frozen=True)
class Member:
    families: tuple[str, ...]
    learner: Learner
    pool: Callable[..., Array] = np.max
    """From the fields' scores to the image's."""
    covered: bool = False
    """Whether it learns from covered copies too. No other member has seen a mark on a card."""
    most_attacks: int | None = None


_BY_HAND = ("darkness", "directions", "patterns", "error level", "noise", "colour", "profile")
MEMBERS = {
    "stem, linear": Member(("stem",), _linear),
    "layer 1, linear": Member(("layer1",), _linear),
    "layer 2, linear": Member(("layer2",), _linear),
    "layer 1, kernel": Member(("layer1",), _kernel),
    "layer 2, forest": Member(("layer2",), _forest),
    "layer 1, mean of fields": Member(("layer1",), _linear, np.mean),
    "layer 2, few forgeries": Member(("layer2",), _linear, most_attacks=_FEW),
    "layer 1, one class": Member(("layer1",), _mahalanobis),
    "layer 2, neighbours": Member(("layer2",), _neighbours),
    "ink darkness": Member(("darkness",), _linear),
    "ink colour": Member(("colour",), _bayes),
    "edge directions": Member(("directions",), _kernel),
    "binary patterns": Member(("patterns",), _linear),
    "error level": Member(("error level",), _forest),
    "noise residual": Member(("noise",), _linear),
    "row profile": Member(("profile",), _mahalanobis),
    "all cues, forest": Member(_BY_HAND, _forest),
    "all cues, one class": Member(_BY_HAND, _mahalanobis),
    "card, layer 1": Member(("card layer1",), _linear),
    "card, layer 2": Member(("card layer2",), _linear),
    "card, layer 3, covered": Member(("card layer3",), _linear, covered=True),
    "card, layer 4": Member(("card layer4",), _linear),
    "card, tones, covered": Member(("card tones",), _linear, covered=True),
    "card, pixels": Member(("card pixels",), _kernel),
}


@dataclass(frozen=True)
class Example:
    """A real image to learn from."""

    features: Features
    person: str
    attack: bool
    forged: Array
    """For each field. All of an attack's count as forged where it is not known which is."""


class Panel:
    """Every member is trained once for each fold of people, so that it never scores a person that it saw."""

    def __init__(self, examples: Sequence[Example], seed: int) -> None:
        self._examples, self._folds = examples, _folds(examples, seed)
        self._models = [
            {name: _trained(member, kept) for name, member in MEMBERS.items()}
            for fold in range(FOLDS)
            for kept in [[one for one, own in zip(examples, self._folds, strict=True) if own != fold]]
        ]

    def held_out(self) -> dict[str, Array]:
        """Each member's scores of the examples themselves."""
        return self._scores([example.features for example in self._examples], self._folds)

    def scores(self, images: Sequence[Features]) -> dict[str, Array]:
        """Of other images. They are dealt among the folds' models, and so meet the same detector."""
        return self._scores(images, np.arange(len(images)) % FOLDS)

    def _scores(self, images: Sequence[Features], folds: Array) -> dict[str, Array]:
        scores = {name: np.zeros(len(images)) for name in MEMBERS}
        for fold in np.unique(folds):
            places = np.flatnonzero(folds == fold)
            for name, model in self._models[fold].items():
                scores[name][places] = model([images[place] for place in places.tolist()])
        return scores


def _folds(examples: Sequence[Example], seed: int) -> Array:
    """People are dealt out in order of their classes, so that every fold has its share of each."""
    people = sorted({example.person for example in examples})
    stream(seed, "folds").shuffle(people)
    people.sort(key=lambda person: sorted(one.attack for one in examples if one.person == person))
    fold = {person: place % FOLDS for place, person in enumerate(people)}
    return np.array([fold[example.person] for example in examples])


def _trained(member: Member, examples: Sequence[Example]) -> Callable[[Sequence[Features]], Array]:
    def stacked(images: Sequence[Features], prefix: str = "") -> Array:
        return np.array([np.hstack([image[prefix + name] for name in member.families]) for image in images])

    attacks = [one for one in examples if one.attack][: member.most_attacks]
    examples = [*attacks, *(one for one in examples if not one.attack)]
    values = stacked([one.features for one in examples]).astype(float)
    whole = member.families[0].startswith("card")
    forged = np.array([[one.attack] if whole else one.forged for one in examples])
    if member.covered:
        values = np.concatenate([values, stacked([one.features for one in examples], "covered ")])
        forged = np.concatenate([forged, forged])
    # Each field is judged against its own genuine look. One learner then serves all fields.
    genuine = np.ma.masked_array(values, np.broadcast_to(forged[..., None], values.shape))
    usual, spread = genuine.mean(axis=0).filled(0), genuine.std(axis=0).filled(0)
    spread = np.hypot(spread, 0.5 * spread.mean(axis=0)) + 0.02 * spread.mean() + 1e-9

    def rows(values: Array) -> Array:
        return ((values - usual) / spread).reshape(-1, values.shape[-1])

    scorer = member.learner(rows(values), forged.ravel())
    return lambda images: member.pool(scorer(rows(stacked(images))).reshape(len(images), -1), axis=1)
