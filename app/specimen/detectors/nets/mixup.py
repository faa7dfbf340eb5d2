"""Class-specific mixup: each bona fide of a batch is blended with one of its attacks."""

from dataclasses import dataclass

import numpy as np
import torch

from specimen.core.geometry import Array


@dataclass(frozen=True)
class Blend:
    """Rows to train on. Row i is `share[i]` of the batch's row `first[i]`, and the rest of `second[i]`."""

    first: Array
    second: Array
    share: Array
    target: Array
    weight: Array
    """What each row's loss counts for in the batch's."""

    def rows(self, batch: torch.Tensor, piece: slice) -> torch.Tensor:
        share = batch.new_tensor(self.share[piece]).view(-1, *[1] * (batch.ndim - 1))
        return torch.lerp(batch[self.second[piece]], batch[self.first[piece]], share)


def blend(attack: Array, weight: Array, alpha: float, rng: np.random.Generator) -> Blend:
    """The batch as it is; then, given α and both classes, a mixed row for each bona fide, weighted by λ."""
    plain = np.arange(len(attack))
    bona_fides, attacks = plain[~attack], plain[attack]
    if not (alpha and len(bona_fides) and len(attacks)):
        return Blend(plain, plain, np.ones(len(plain)), attack.astype(float), weight / len(plain))
    shares = rng.beta(alpha, alpha, len(bona_fides))
    return Blend(
        first=np.r_[plain, bona_fides],
        second=np.r_[plain, rng.choice(attacks, len(bona_fides))],
        share=np.r_[np.ones(len(plain)), shares],
        target=np.r_[attack, 1 - shares],
        weight=np.r_[weight / len(plain), shares / len(shares)],
    )
