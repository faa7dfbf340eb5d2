"""Files and folders that only their owner can read."""

import tempfile
from pathlib import Path

FILE, FOLDER = 0o600, 0o700


def write_private(path: Path, data: bytes) -> None:
    """Writes a file that is never seen half written, and never open to others, whatever it replaces."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (written := Path(folder, path.name)).touch(FILE)
        written.write_bytes(data)
        written.replace(path)


def make_private(path: Path) -> None:
    """A file, or a folder with all in it. The folder comes last, so that its mode says that all is done."""
    for one in (*path.rglob("*"), path):
        one.chmod(FOLDER if one.is_dir() else FILE)
