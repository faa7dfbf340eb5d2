"""What the service's tests send, and how they read the answers."""

import hashlib
import io
import zipfile

import numpy as np

from specimen.core.images import encode_png


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """From a folder, or from names and contents."""
    if not isinstance(files, dict):
        paths = sorted(path for path in files.rglob("*") if path.is_file())
        files = {path.relative_to(files.parent).as_posix(): path.read_bytes() for path in paths}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def upload(client, kind, content, file_name="upload.zip", **fields):
    return client.post(f"/v1/{kind}", data=fields, files={"file": (file_name, content)})


def archive_of(client, job):
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{job}/archive").raise_for_status().content))
    assert len(set(archive.namelist())) == len(archive.namelist())
    return {name: archive.read(name) for name in archive.namelist()}


def digests(files):
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def refused(answer, status=422):
    """The whole text of a problem."""
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == status
    return answer.text


def id_of(job):
    return job.rpartition("/")[2]


def progress(client, job):
    return client.get(job).json()["progress"]["done"]


def patches(people=16):
    """Two small images of each person, and their labels. The attack has a red patch."""
    rng, files, rows = np.random.default_rng(0), {}, ["file_name,label,subject"]
    for person in range(people):
        for label in ("bona_fide", "attack"):
            pixels = rng.integers(90, 130, (32, 48, 3), np.uint8)
            if label == "attack":
                pixels[2:20, 2:30] = (255, 0, 0)
            files[f"{person}-{label}.png"] = encode_png(pixels)
            rows.append(f"{person}-{label}.png,{label},p{person}")
    return files | {"labels.csv": "\n".join(rows)}


def redness():
    """An ONNX model whose logit is the mean of the red channel less that of the green."""
    import onnx

    return onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["": 13]>
        redness (float[N,3,16,16] x) => (float[N,1] y) <float[3,1] w = {4, -4, 0}> {
            means = ReduceMean<axes=[2, 3], keepdims=0>(x)
            y = MatMul(means, w)
        }"""
    ).SerializeToString()


def faces():
    from specimen.people.portraits.illustrated import Illustrated

    files = {
        f"{n}.png": encode_png(Illustrated().image(f"f-30-light-brown-{n:010}", (280, 360))) for n in (0, 1)
    }
    return files | {"index.csv": "file,sex,age,group\n0.png,F,30,North\n1.png,F,31,North"}
