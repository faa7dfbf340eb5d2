import numpy as np
import pytest

import specimen

UNEVEN = {
    "count": 8,
    "templates": ["utopia-id", "utopia-passport"],
    "sides": ["front", "back"],
    "attacks": {"inpaint-rewrite": 0.5},
    "paired": True,
    "splits": {"train": 1, "test": 1},
}


@pytest.mark.parametrize(
    "request_", [UNEVEN, {"count": 4, "matched": {"sex": ["F", "M"]}, "sides": ["front", "back"]}]
)
def test_each_item_is_the_batchs_image(request_):
    dataset, expected = specimen.DocumentDataset(request_), list(specimen.images(request_))
    assert [dataset.image(at) for at in reversed(range(len(dataset)))] == expected[::-1]
    assert [label for _, label in dataset] == [image.row["label"] == "attack" for image in expected]
    test = specimen.DocumentDataset(request_, split="test", transform=lambda image: image.mode)
    assert len(test) == sum(image.row["split"] == "test" for image in expected) and test[-1][0] == "RGB"


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.slow
def test_loader_workers_neither_repeat_nor_lose_an_image(start):
    torch = pytest.importorskip("torch")
    dataset = specimen.DocumentDataset(count=12, attacks={"crop-replace": 0.5})
    expected = np.stack([pixels for pixels, _ in dataset])
    loader = torch.utils.data.DataLoader(dataset, 4, num_workers=2, multiprocessing_context=start)
    assert np.array_equal(torch.cat([pixels for pixels, _ in loader]).numpy(), expected)
