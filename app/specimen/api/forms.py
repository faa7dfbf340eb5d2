"""Reads the body of any POST: JSON, or a form of fields and files."""

import hashlib
import io
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from specimen.core.errors import InputError, TooLargeError
from specimen.core.options import parts_of, read_settings
from specimen.jobs.inputs import MAX_KEYS, parse_request, parsed
from specimen.jobs.submissions import QUICK_BYTES, QUICK_CELLS, is_quick_to_read

MULTIPART = "multipart/form-data"
_MAX_FILES = 30
_LIMIT = f"{QUICK_BYTES // 2**20} MB or {QUICK_CELLS:,} values"
BINARY = {"type": "string", "format": "binary"}
M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Upload:
    name: str
    file: IO[bytes]

    def digest(self) -> str:
        source: Any = self.file
        source.seek(0)
        digest = hashlib.file_digest(source, "sha256").hexdigest()
        source.seek(0)
        return digest

    def read(self, limit: int) -> bytes:
        if len(data := self.file.read(limit + 1)) > limit:
            raise TooLargeError(f"{self.name} is larger than {limit // 2**20} MB")
        return data


@dataclass
class Form:
    """Its methods are slow for a large body, so they are not for the event loop."""

    body: bytes = b"{}"
    fields: dict[str, list[str]] = field(default_factory=dict)
    """Each sets one key of the request."""
    files: dict[str, list[Upload]] = field(default_factory=dict)

    def content(self, model: type[BaseModel]) -> dict[str, Any]:
        if not is_quick_to_read(self.body):
            raise TooLargeError(f"the request is larger than {_LIMIT}")
        return parse_request(self.body) | self.keys(model)

    def keys(self, model: type[BaseModel]) -> dict[str, Any]:
        """Those that the fields set."""
        if not is_quick_to_read("".join(chain(*self.fields.values())).encode(errors="replace")):
            raise TooLargeError(f"the form's fields are larger than {_LIMIT}; send rows as a file")
        content = {}
        for key, texts in self.fields.items():
            values = [parsed(text, key) if text.lstrip()[:1] in ("[", "{") else text for text in texts]
            known = model.model_fields.get(key)
            listed = known and list in list(parts_of(known.annotation))[:2]
            content[key] = values if len(values) > 1 or (listed and values == texts) else values[0]
        return content

    def read(self, model: type[M]) -> M:
        """Take the files first: any that is left is a fault."""
        if self.files:
            raise InputError(f"no file is expected as '{min(self.files)[:80]}'")
        return read_settings(model, self.content(model))

    def take(self, name: str) -> Upload | None:
        found = self.files.pop(name, [])
        if len(found) > 1:
            raise InputError(f"send one file as '{name[:80]}'")
        return found[0] if found else None

    def only_file(self) -> Upload | None:
        """Under any name."""
        if len(self.files) > 1:
            raise InputError("send one file")
        return self.take(next(iter(self.files), ""))

    def needed_file(self, what: str) -> Upload:
        if (upload := self.only_file()) is None:
            raise InputError(f"send {what} in a multipart form, as the field `file`")
        return upload

    def fingerprint(self, path: str) -> str:
        """The same for the same request, whatever a form's boundary is."""
        files = {name: [upload.digest() for upload in uploads] for name, uploads in self.files.items()}
        parts = (path, sorted(self.fields.items()), sorted(files.items()))
        return hashlib.sha256(ascii(parts).encode() + self.body).hexdigest()


async def _receive(request: Request) -> AsyncIterator[Form]:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith(("text/csv", "text/tab-separated-values", "image/")):
        yield Form(files={"file": [Upload("the body", io.BytesIO(await request.body()))]})
        return
    if not kind.startswith(MULTIPART):
        yield Form(await request.body())
        return
    form, room = Form(), request.app.state.running.store.settings.max_request_mb * 2**20
    async with request.form(max_files=_MAX_FILES, max_fields=MAX_KEYS, max_part_size=room) as parts:
        for name, part in parts.multi_items():
            if name == "request":
                data = (
                    await part.read(room + 1)
                    if isinstance(part, UploadFile)
                    else part.encode(errors="replace")
                )
                form.body, room = data or form.body, room - len(data)
            elif isinstance(part, UploadFile):
                form.files.setdefault(name, []).append(
                    Upload((part.filename or "the file")[-100:], part.file)
                )
            elif part:
                form.fields.setdefault(name, []).append(part)
                room -= len(part)
            if room < 0:
                raise TooLargeError("the form's fields are larger than a request may be")
        yield form


Body = Annotated[Form, Depends(_receive)]


def documented(
    model: type[BaseModel],
    examples: Mapping[str, Any] | None = None,
    files: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """The OpenAPI of a `Body`. `examples` of JSON, by their summaries, mean that it needs no file.

    `files` are the form's fields for uploads, with their descriptions.
    """
    content: dict[str, Any] = {}
    if examples:
        listed = {
            str(n): {"summary": text, "value": value} for n, (text, value) in enumerate(examples.items())
        }
        content["application/json"] = {
            "schema": {"$ref": f"#/components/schemas/{model.__name__}"},
            "examples": listed,
        }
    if files:
        needed = {key: one for key, one in model.model_fields.items() if one.is_required() and key != "out"}
        fields = {key: one.description or key for key, one in needed.items() if key not in files}
        fields["request"] = f"{model.__name__} as JSON. Each of its keys may be a field instead"
        properties = {name: {**BINARY, "description": text} for name, text in files.items()}
        properties |= {name: {"type": "string", "description": text} for name, text in fields.items()}
        content[MULTIPART] = {"schema": {"type": "object", "properties": properties}}
    return {
        "requestBody": {"required": True, "content": content},
        "x-model": f"{model.__module__}:{model.__name__}",
    }
