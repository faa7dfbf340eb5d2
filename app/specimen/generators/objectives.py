"""What sets the four GANs apart: their networks and losses."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from specimen.generators.networks import Critic, Translator, perceived

_POOL = 50
_PATCHES, _TEMPERATURE, _PROJECTED = 256, 0.07, 256


class Gan(nn.Module):  # type: ignore[misc]
    """`makers` and `critics` are trained in turn. `makers["translator"]` takes bona fide cards to attacks."""

    def __init__(self, settings: Any, critics: int, conditional: bool) -> None:
        super().__init__()
        self.settings = settings
        self.makers = nn.ModuleDict({"translator": self._translator()})
        # Norms hide a crop's colours, which a short training cannot make up for.
        self.critics = nn.ModuleList(
            Critic(6 if conditional else 3, settings.filters, not settings.residual) for _ in range(critics)
        )

    def makers_loss(self, source: Tensor, target: Tensor) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        """And, for each critic, a real and a made input to learn from."""
        raise NotImplementedError

    def doubt(self, verdicts: Tensor, real: bool) -> Tensor:
        return ((verdicts - float(real)) ** 2).mean()

    def _translator(self) -> Translator:
        return Translator(self.settings.filters, self.settings.blocks, self.settings.residual)


class Pix2Pix(Gan):
    """Isola et al., 2017."""

    def __init__(self, settings: Any) -> None:
        super().__init__(settings, 1, conditional=True)

    def makers_loss(self, source: Tensor, target: Tensor) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        made = self.makers["translator"](source)
        real, fake = (torch.cat([source, images], 1) for images in (target, made))
        return self.doubt(self.critics[0](fake)[-1], True) + 100 * functional.l1_loss(made, target), [
            (real, fake)
        ]

    def doubt(self, verdicts: Tensor, real: bool) -> Tensor:
        return functional.softplus(-verdicts if real else verdicts).mean()


class Pix2PixHD(Gan):
    """Wang et al., 2018: critics at three scales, whose inner maps the generator must match too."""

    def __init__(self, settings: Any) -> None:
        super().__init__(settings, 3, conditional=True)

    def makers_loss(self, source: Tensor, target: Tensor) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        made = self.makers["translator"](source)
        real, fake = (torch.cat([source, images], 1) for images in (target, made))
        loss, shown = made.new_zeros(()), []
        for critic in self.critics:
            shown.append((real, fake))
            *inner, verdicts = critic(fake)
            matching = sum(map(functional.l1_loss, inner, critic(real)))
            loss = loss + self.doubt(verdicts, True) + 10 * matching / len(self.critics)
            real, fake = (functional.avg_pool2d(x, 3, 2, 1, count_include_pad=False) for x in (real, fake))
        if self.settings.perceptual:
            gaps = map(functional.l1_loss, perceived(made, 4), perceived(target, 4))
            loss = loss + 10 * sum(gap / share for gap, share in zip(gaps, (32, 16, 8, 4), strict=True))
        return loss, shown


class CycleGan(Gan):
    """Zhu et al., 2017, with the identity loss and the pool of earlier images."""

    def __init__(self, settings: Any) -> None:
        super().__init__(settings, 2, conditional=False)
        self.makers["back"] = self._translator()
        self.register_buffer("pools", torch.zeros(2, _POOL, 3, settings.crop, settings.crop))
        self.register_buffer("pooled", torch.zeros(2, dtype=torch.long))

    def makers_loss(self, source: Tensor, target: Tensor) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        there, back = self.makers["translator"], self.makers["back"]
        loss, shown = source.new_zeros(()), []
        for way, (start, goal, forth, home) in enumerate(
            ((source, target, there, back), (target, source, back, there))
        ):
            made = forth(start)
            loss = loss + self.doubt(self.critics[way](made)[-1], True)
            loss = loss + 10 * functional.l1_loss(home(made), start)
            if self.settings.identity:
                loss = loss + self.settings.identity * functional.l1_loss(forth(goal), goal)
            shown.append((goal, torch.stack([self._swapped(way, image) for image in made.detach()])))
        return loss, shown

    def _swapped(self, way: int, image: Tensor) -> Tensor:
        """Half the time, an earlier image in its place."""
        if (count := int(self.pooled[way])) < _POOL:
            self.pools[way, count], self.pooled[way] = image, count + 1
        elif (place := int(torch.randint(2 * _POOL, ()))) < _POOL:
            image, self.pools[way, place] = self.pools[way, place].clone(), image
        return image


class Cut(Gan):
    """Park et al., 2020: a patch of the output must be told from others by the patch that it came from."""

    def __init__(self, settings: Any) -> None:
        super().__init__(settings, 1, conditional=False)
        self.makers["heads"] = nn.ModuleList(
            nn.Sequential(nn.Linear(maps.shape[1], _PROJECTED), nn.ReLU(), nn.Linear(_PROJECTED, _PROJECTED))
            for maps in self._levels(torch.zeros(1, 3, 32, 32))
        )

    def makers_loss(self, source: Tensor, target: Tensor) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        inputs = torch.cat([source, target])
        outputs = self.makers["translator"](inputs)
        with torch.no_grad():
            originals = self._levels(inputs)
        contrasts = list(map(self._contrast, self.makers["heads"], self._levels(outputs), originals))
        made = outputs[: len(source)]
        return self.doubt(self.critics[0](made)[-1], True) + sum(contrasts) / len(contrasts), [(target, made)]

    def _levels(self, images: Tensor) -> list[Tensor]:
        """The pixels, both halvings, and the first and the fifth block."""
        maps = self.makers["translator"].encoded(images, 5)
        return [maps[level] for level in sorted({0, 2, 3, 4, len(maps) - 1})]

    def _contrast(self, head: Any, made: Tensor, original: Tensor) -> Tensor:
        places = torch.randperm(made[0, 0].numel())[:_PATCHES]
        queries, keys = (
            functional.normalize(head(x.flatten(2)[..., places].mT), dim=-1) for x in (made, original)
        )
        likeness = queries @ keys.detach().mT / _TEMPERATURE
        return -likeness.log_softmax(-1).diagonal(dim1=1, dim2=2).mean()


GANS = {"pix2pix": Pix2Pix, "pix2pixhd": Pix2PixHD, "cyclegan": CycleGan, "cut": Cut}
