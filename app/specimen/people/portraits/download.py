"""Downloads Faker's generated portraits (CC0) from their publisher."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import tenacity

from specimen.core.additions import Added
from specimen.core.errors import InputError, SpecimenError
from specimen.core.library import Library
from specimen.core.network import http_client
from specimen.core.progress import Progress
from specimen.people.portraits.index import FAKER_SEXES, MAX_METADATA_BYTES, from_prompt
from specimen.people.portraits.intake import add_portraits, check_collection_name

FAKER_URL = "https://cdn.jsdelivr.net/gh/faker-js/assets-person-portrait"
FACES_OF_EACH_SEX = 100
MAX_IMAGE_BYTES = 4_000_000
_CONNECTIONS = 8
_SECONDS = 30
_TRIES = 3


def fetch_faker(
    library: Library, name: str = "faker", url: str = FAKER_URL, progress: Progress | None = None
) -> Added:
    """Adds the whole set, or nothing. `progress` counts the downloads and then the faces, as one job."""
    check_collection_name(name)
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"'{url[:200]}' is not an http or https URL")
    faces = [(sex, number) for sex in FAKER_SEXES for number in range(FACES_OF_EACH_SEX)]
    report = progress or (lambda _done, _total: None)
    with library.staging() as folder:
        with http_client(url, timeout=_SECONDS, follow_redirects=True) as client:
            pool = ThreadPoolExecutor(_CONNECTIONS)
            try:
                for done, _ in enumerate(
                    pool.map(partial(_fetch_face, client, url.rstrip("/"), folder), faces), 1
                ):
                    report(done, 2 * len(faces))
            finally:
                pool.shutdown(cancel_futures=True)
        return add_portraits(folder, name, library, lambda done, total: report(total + done, 2 * total))


def _fetch_face(client: httpx.Client, base: str, folder: Path, face: tuple[str, int]) -> None:
    sex, number = face
    metadata_file, image_file = f"{sex}/metadata/{number}.json", f"{sex}/512/{number}.jpg"
    metadata = _download(client, f"{base}/{metadata_file}", MAX_METADATA_BYTES)
    try:
        from_prompt(metadata_file, metadata)
    except ValueError as error:
        raise _failure(f"{base}/{metadata_file}", str(error)) from error
    image = _download(client, f"{base}/{image_file}", MAX_IMAGE_BYTES)
    if not image.startswith(b"\xff\xd8"):
        raise _failure(f"{base}/{image_file}", "is not a JPEG file")
    for file, data in ((metadata_file, metadata), (image_file, image)):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(data)


def _download(client: httpx.Client, url: str, limit: int) -> bytes:
    try:
        return _get(client, url, limit)
    except httpx.InvalidURL as error:
        raise InputError(f"'{url[:200]}' is not a URL: {error}") from error
    except httpx.HTTPStatusError as error:
        raise _failure(url, f"answered {error.response.status_code}") from None
    except httpx.HTTPError as error:
        raise _failure(url, f"could not be fetched ({str(error) or type(error).__name__})") from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error or error.response.status_code == 429
    return isinstance(error, httpx.HTTPError)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_may_pass),
    stop=tenacity.stop_after_attempt(_TRIES),
    wait=tenacity.wait_incrementing(0.2, 0.2),
    reraise=True,
)
def _get(client: httpx.Client, url: str, limit: int) -> bytes:
    body = bytearray()
    with client.stream("GET", url) as response:
        for chunk in response.raise_for_status().iter_bytes():
            body += chunk
            if len(body) > limit:
                raise _failure(url, f"is larger than {limit:,} bytes")
    return bytes(body)


def _failure(url: str, reason: str) -> SpecimenError:
    return SpecimenError(
        f"{url} {reason}, so nothing was stored. Try again, name a mirror with --url, "
        "or get the set another way and use `specimen portraits add`"
    )
