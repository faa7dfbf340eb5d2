"""A few steps of each method. benchmarks/learned.py shows that they learn."""

import io
import shutil

import cv2
import numpy as np
import pytest
from benchmarks.ocr import read_lines, rectified
from benchmarks.servers import ended, laptop, submit, until
from PIL import Image

import specimen
from making import made, refusal
from service.asking import archive_of, upload, zipped
from specimen.core.geometry import frame, rotation, warp
from specimen.generators.stored import WEIGHTS_FILE
from specimen.importer.ink import pieces
from specimen.learning import learn
from specimen.learning.cards import aligned, with_legends
from specimen.studies.augmentation import GANS

TINY = {"preset": "small", "steps": 4, "filters": 8, "blocks": 1, "size": 400, "crop": 32}
TINY_DIFFUSION = {"preset": "small", "steps": 4, "filters": 8, "size": 64}


def weights(generator):
    return (generator.asset.folder / WEIGHTS_FILE).read_bytes()


@pytest.mark.parametrize("kind", [*GANS, "diffusion"])
def test_a_resumed_training_ends_as_a_whole_one_and_is_an_attack_kind(kind, prints, vae, library, tmp_path):
    settings = TINY_DIFFUSION | {"vae": vae} if kind == "diffusion" else TINY
    whole, steps = specimen.learn(kind, prints, "whole", sheet=tmp_path / "sheet.jpg", **settings), []

    def cancel(done, total):
        steps.extend([done] * bool(done))
        if steps == [1, 2] and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        specimen.learn(kind, prints, "ours", progress=cancel, **settings)
    assert weights(specimen.learn(kind, prints, "ours", progress=cancel, **settings)) == weights(whole)
    assert steps == [1, 2, 3, 4] and Image.open(tmp_path / "sheet.jpg").width > 100
    assert weights(specimen.learn(kind, prints, "short", **settings | {"steps": 3})) != weights(whole)

    pair = made(count=1, attacks={"ours": 1}, paired=True)
    (attack, notes), (twin, twin_notes) = sorted(pair, key=lambda shot: shot[1]["label"])
    assert notes["attack"] == "ours" and attack.file != twin.file
    assert notes["fields"] == ({} if kind == "diffusion" else twin_notes["fields"])
    assert len(attack.document.legends) == 2
    for legend in twin.document.legends:
        assert np.array_equal(
            attack.document.pixels[legend.box.slices], twin.document.pixels[legend.box.slices]
        )


def test_the_papers_networks_take_a_step(prints, library):
    for kind in ("pix2pixhd", "cut"):
        learned = specimen.learn(kind, prints, kind, steps=1, crop=64, size=400)
        assert (learned.index.settings.blocks, learned.index.settings.filters) == (9, 64)
        assert len(weights(learned)) == pytest.approx(4 * 11.38e6, rel=0.01)


@pytest.mark.slow
def test_workers_give_the_same_bytes_and_chains_keep_their_order(prints, library, cli, tmp_path):
    options = [text for key, value in TINY.items() for text in (f"--{key}", value)]
    learned = cli("learn", "pix2pix", prints, "--name", "ours", "--sheet", tmp_path / "sheet.jpg", *options)
    assert learned["examples"] + learned["dropped"] == 4
    batch = specimen.generate(tmp_path / "batch", count=18, attacks={"copy-move+ours": 0.2}, workers=2)
    assert batch.manifest["request"]["generators"] == [f"ours@{learned['version']}"]
    files = [(batch.folder / split / row["file_name"]).read_bytes() for split, row in batch.rows()]
    assert files == [image.data for image in specimen.images(count=18, attacks={"copy-move+ours": 0.2})]
    assert "comes before" in refusal(attacks={"ours+copy-move": 1})
    with pytest.raises(specimen.InputError, match="already has a meaning"):
        specimen.learn("cut", prints, "print", **TINY)


def test_a_pair_is_aligned_or_dropped():
    card, other = (
        cv2.resize(i.pixels, (728, 460))
        for i in specimen.images(count=2, templates=["utopia-id", "meropis-id"])
    )
    moved = warp(card, rotation(1.5), frame(card).moved(-9, 4), cv2.BORDER_REPLICATE)
    inner = frame(card).padded(-40).slices
    assert np.abs(aligned(moved, card)[inner].astype(int) - card[inner]).mean() < 5
    y, x = np.mgrid[:460, :728].astype(np.float32)
    bent = cv2.remap(card, x, y + 7 * np.sin(x / 70), cv2.INTER_LINEAR)
    assert [aligned(one, card) for one in (bent, other, np.zeros_like(card))] == [None] * 3


def test_diffusion_on_private_images_stays_private(prints, vae, library, tmp_path):
    for path in prints.glob("test/*/*.jpg"):
        shutil.copy(path, tmp_path)
    assert specimen.learn("diffusion", tmp_path, "secret", vae=vae, **TINY_DIFFUSION).index.private
    assert "private samples" in refusal(attacks={"secret": 0.01})
    assert "private samples" in refusal(rows=[{"attack": "secret"}])
    specimen.learn("diffusion", prints, "drawn", vae=vae, **TINY_DIFFUSION)
    assert "only the front of utopia-id" in refusal(templates=["utopia-passport"], attacks={"drawn": 0.5})


def test_an_interrupted_private_training_leaves_nothing_but_its_sheet(prints, vae, library, tmp_path):
    (samples := tmp_path / "samples").mkdir()
    for path in prints.glob("test/*/*.jpg"):
        shutil.copy(path, samples)

    def cancel(done, total):
        if done == 2:
            raise KeyboardInterrupt

    def kept(**more):
        with pytest.raises(KeyboardInterrupt):
            specimen.learn("diffusion", samples, "secret", vae=vae, progress=cancel, **TINY_DIFFUSION | more)
        files = [path for path in tmp_path.rglob("*") if path.is_file() and path.parent != samples]
        return {path.suffix: path.stat().st_mode & 0o777 for path in files if path.stat().st_size}

    assert kept(sheet=tmp_path / "sheet.jpg") == {".jpg": 0o600}
    assert kept(work=tmp_path / "work") == {".jpg": 0o600, ".pt": 0o600}
    with pytest.raises(specimen.SpecimenError, match="deleted during the training"):
        learn("diffusion", samples, "secret", vae=vae, source="datasets/gone", **TINY_DIFFUSION)
    assert not library.history("generators")


def test_a_card_on_a_sheet_bears_both_legends(tesseract):
    card = with_legends(np.full((460, 728, 3), 90, np.uint8), (728, 460))
    plates = sorted(pieces(card[..., 0] > 200)[1], key=lambda box: -box.width * box.height)[:2]
    long, short = read_lines([rectified(card, box.quad) for box in plates])
    assert "NOT A VALID DOCUMENT" in long and short.count("SYNTHETIC SPECIMEN") == 3


def test_near_copies_are_dropped(prints, vae, library, monkeypatch):
    import torch

    from specimen.generators import diffusion

    seen = torch.randn(30, 100, generator=torch.Generator().manual_seed(0))
    assert diffusion.is_near_copy(seen[3] + 0.3 * seen[-1], seen[:-1])
    assert not diffusion.is_near_copy(seen[-1], seen[:-1])
    generator = specimen.learn("diffusion", prints, "drawn", vae=vae, **TINY_DIFFUSION)
    monkeypatch.setattr(diffusion, "_NEAR", 2)
    with pytest.raises(specimen.SpecimenError, match="only near copies"):
        generator.apply(np.zeros((40, 64, 3), np.uint8), 1, np.random.default_rng(0))


@pytest.mark.slow
def test_the_service_learns_and_generates_on_the_gpu_queue(prints):
    with laptop(1) as service:
        client = service.http
        upload(client, "datasets", zipped(prints), name="prints").raise_for_status()
        job = submit(
            client, "learnings", TINY | {"kind": "cut", "data": "prints", "name": "ours", "steps": 60}
        )
        until(lambda: (now := client.get(job).json())["progress"]["done"] or now["error"], "some steps")
        assert client.post(f"{job}/cancel").is_success, service.log.read_text()
        client.post(f"{job}/retry").raise_for_status()
        assert ended(client, job)["queue"] == "gpu"
        assert set(archive_of(client, job)) == {
            WEIGHTS_FILE,
            "result.json",
        }
        assert Image.open(io.BytesIO(client.get(f"{job}/sheet").content)).width == 1200
        assert "ours" in client.get("/v1/attacks").json()["attacks"]
        status = ended(client, submit(client, "batches", {"count": 2, "attacks": {"ours": 0.5}}))
        assert status["queue"] == "gpu" and status["result"]["attacks"] == {"ours": 1, "none": 1}
