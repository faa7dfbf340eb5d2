"""Compares two sets of images by their features: FID, KID and a t-SNE plot."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from specimen.core.errors import InputError
from specimen.core.files import PathLike, write_whole
from specimen.core.geometry import Array
from specimen.core.pages import chart
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item, as_dataset
from specimen.detectors.features import embed, network_name
from specimen.evaluation.options import CompareOptions, read_options
from specimen.evaluation.results import Comparison
from specimen.evaluation.statistics.distances import fid, kid

_SHUFFLES = 199
_NOTE = (
    "Compare these figures only with others from the same network and as many images. "
    "Papers use the Inception weights of the original FID code, which these are not."
)


def compare(
    first: PathLike | Dataset,
    second: PathLike | Dataset,
    options: CompareOptions | Mapping[str, Any] | None = None,
    *,
    plot: PathLike | None = None,
    weights: PathLike | None = None,
    progress: Progress | None = None,
    **keys: Any,
) -> Comparison:
    """`plot` is a PNG or SVG file to write. `weights` is a safetensors file for the feature network."""
    asked = read_options(CompareOptions, options, keys)
    if plot is not None and Path(plot).suffix.lower() not in (".png", ".svg"):
        raise InputError(f"the plot {Path(plot).name} should end in .png or .svg")
    sets = [as_dataset(data) for data in (first, second)]
    ours, theirs = (
        _chosen(data, which, asked) for data, which in zip(sets, ("first", "second"), strict=True)
    )
    probes = _files([*ours, *theirs], progress)
    features = embed(probes, asked.network, None if weights is None else Path(weights)).astype(float)

    in_first, rng = np.arange(len(features)) < len(ours), stream(asked.seed, "shuffles")
    divisions = np.column_stack([in_first, *(rng.permutation(in_first) for _ in range(_SHUFFLES))])
    kids, shuffled = kid(features, divisions), divisions[:, 1]
    points = None if plot is None else _tsne(features, asked.seed)
    comparison = Comparison(
        fid=fid(features[in_first], features[~in_first]),
        kid=kids[0],
        fid_if_alike=fid(features[shuffled], features[~shuffled]),
        kid_p=(kids >= kids[0]).mean(),
        network=network_name(asked.network) + ("" if weights is None else f" with {Path(weights).name}"),
        dimensions=features.shape[1],
        images=(len(ours), len(theirs)),
        note=_NOTE,
        tsne=None if points is None else (points[in_first].tolist(), points[~in_first].tolist()),
    )
    if plot is not None:
        _plot(comparison, [data.root.resolve().name for data in sets], Path(plot))
    return comparison


def _chosen(dataset: Dataset, which: str, options: CompareOptions) -> list[Item]:
    items = [item for item in dataset.items if options.label in (None, item.label)]
    if len(items) < 2:
        label = f" labelled {options.label}" if options.label else ""
        raise InputError(f"the {which} set has fewer than two images{label}")
    drawn = stream(options.seed, "compared").permutation(len(items))[: options.max_images]
    return [items[place] for place in sorted(drawn)]


def _files(items: Sequence[Item], progress: Progress | None) -> Iterator[Path]:
    for done, item in enumerate(items, 1):
        yield item.path
        if progress:
            progress(done, len(items))


def _tsne(features: Array, seed: int) -> Array:
    from sklearn.manifold import TSNE

    if not np.ptp(features, axis=0).any():
        return np.zeros((len(features), 2))
    perplexity = min(30, (len(features) - 1) / 3)
    return TSNE(perplexity=perplexity, random_state=seed % 2**32).fit_transform(features).round(3)


def _plot(comparison: Comparison, names: list[str], path: Path) -> None:
    assert comparison.tsne
    with chart(6.4, 5.2, path.suffix.lower()[1:]) as drawn:
        axes, size = drawn.axes, 22 if sum(comparison.images) < 500 else 8
        dots = [
            axes.scatter(*np.transpose(points), s=size, marker=marker, alpha=0.75, linewidths=0)
            for points, marker in zip(comparison.tsne, "o^", strict=True)
        ]
        labels = [f"{name[:40]} ({count:,})" for name, count in zip(names, comparison.images, strict=True)]
        axes.figure.legend(dots, labels, loc="outside lower center", ncols=2)
        figures = f"FID {comparison.fid:.1f}, KID {comparison.kid:.4f}"
        axes.set(xticks=[], yticks=[], title=f"t-SNE of {comparison.network} features\n{figures}")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, drawn.data)
