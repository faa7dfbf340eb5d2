"""All the direct fits, in the order in which they depend on each other."""

from collections.abc import Callable, Sequence

from specimen.core.distributions import Scalar
from specimen.core.scopes import Choices
from specimen.tuning.artwork import artwork_of
from specimen.tuning.choices import Fit, known_parameters, overridden
from specimen.tuning.fits.compression import fit_compression
from specimen.tuning.fits.devices import fit_device
from specimen.tuning.fits.flat_field import develop
from specimen.tuning.fits.forger import fit_forgers
from specimen.tuning.fits.pictures import fit_pictures
from specimen.tuning.fits.spread import spread_of
from specimen.tuning.fits.typography import fit_text
from specimen.tuning.samples import Sample
from specimen.tuning.twins import Twins


def fit_directly(samples: Sequence[Sample], twins: Twins, fixed: Choices, tick: Callable[[], None]) -> Fit:
    """`tick` is called at most once for each field and sample, and twice more."""
    found, artifacts = fit_compression(samples)
    developed = {
        sample: develop(sample.card, artwork_of(twins.template, sample.side))
        for sample in samples
        if sample.card is not None and not sample.copied
    }
    remarks, fitted = [], 0
    for name, parameters in fit_text(developed, twins, fixed, tick):
        found |= parameters or {}
        fitted += 1
        if parameters is None:
            remarks.append(f"no font matches the field {name}, which keeps the template's typography")
    if not fitted:
        remarks.append("no sample has annotated values, so the typography is the template's")
    found = overridden(found | fit_pictures(developed, twins, fixed), fixed)
    tick()
    forgers, quantiles = fit_forgers(developed, twins, found)
    tick()
    measured: dict[str, list[Scalar]] = {}
    sizes = []
    for sample in _telling(samples, bool(artifacts)):
        own = fit_device(sample, twins, overridden(found, fixed))
        if "mobile.width" in own:
            sizes.append((own.pop("mobile.width"), own.pop("mobile.height")))
        for key, value in own.items():
            measured.setdefault(key, []).append(value)
        tick()
    if sizes:  # drawn apart, they would mix upright and lying photos into squares
        found["mobile.width"], found["mobile.height"] = max(sizes, key=sizes.count)
    known = known_parameters(twins.template)
    for key, values in measured.items():
        if (choice := spread_of(values, known[key][0])) != known[key][0].default or not key.startswith(
            "flat."
        ):
            found[key] = choice
    fit = Fit(parameters=found, artifacts=artifacts, forgers=forgers, quantiles=quantiles, remarks=remarks)
    return fit.changed(fixed)


def _telling(samples: Sequence[Sample], compressed_apart: bool) -> list[Sample]:
    """In each view, those that tell most plainly of the device: a copy or a second save adds its own blur."""

    def doubt(sample: Sample) -> int:
        return 2 if sample.copied else int(compressed_apart and bool(sample.attack))

    least = {sample.view: min(doubt(s) for s in samples if s.view == sample.view) for sample in samples}
    return [sample for sample in samples if doubt(sample) == least[sample.view]]
