"""Reads a request for documents: JSON, a metadata file, or a form with both."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from specimen.api.guards import MAX_BODY
from specimen.batch import request as batch
from specimen.batch.metadata import with_metadata
from specimen.core.errors import InputError
from specimen.core.files import decode_text, parse_json
from specimen.core.tables import Table

_EXAMPLES = {
    "plain": {
        "summary": "100 identity cards",
        "value": {"templates": ["utopia-id"], "count": 100, "seed": 1},
    },
    "rows": {
        "summary": "Named people; what is missing is generated",
        "value": {"rows": [{"surname": "Eriksson", "given_names": "Anna Maria", "birth_date": "1974-08-12"}]},
    },
    "balanced": {
        "summary": "The same number for each sex and age band",
        "value": {"count": 60, "balance": {"sex": ["F", "M"], "age": [[18, 39], [40, 64], [65, 85]]}},
    },
    "attacks": {
        "summary": "Phone photos, half of them attacks",
        "value": {"count": 40, "views": ["mobile"], "attacks": {"inpaint-rewrite": 0.25, "screen": 0.25}},
    },
}
OPENAPI = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"$ref": "#/components/schemas/Request"}, "examples": _EXAMPLES},
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "properties": {
                        "metadata": {
                            "type": "string",
                            "format": "binary",
                            "description": "People, or distributions",
                        },
                        "request": {
                            "type": "string",
                            "description": "The request as JSON",
                            "example": '{"seed": 1}',
                        },
                    },
                }
            },
        },
    }
}


@dataclass(frozen=True)
class Submission:
    body: bytes = b"{}"
    keys: tuple[tuple[str, str], ...] = ()
    """Form fields that each set one key of the request."""
    metadata: tuple[bytes, str] | None = None

    def read(self) -> tuple[batch.Request, Table | None]:
        """Slow for a large file, so not for the event loop."""
        content: Any = parse_json(decode_text(self.body, "the request"), "the request")
        for key, text in self.keys if isinstance(content, dict) else ():
            if text.lstrip()[:1] in ("[", "{"):
                content[key] = parse_json(text, key)
            elif key in ("templates", "views", "sides") and isinstance(content.setdefault(key, []), list):
                content[key].append(text)
            else:
                content[key] = text
        request = batch.read_request(content)
        return with_metadata(request, *self.metadata) if self.metadata else (request, None)


async def _receive(request: Request) -> Submission:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith(("text/csv", "text/tab-separated-values")):
        return Submission(metadata=(await request.body(), "the body"))
    if not kind.startswith("multipart/form-data"):
        return Submission(await request.body())
    body, keys, files = b"{}", [], []
    async with request.form(max_files=2, max_fields=100, max_part_size=MAX_BODY) as form:
        for name, part in form.multi_items():
            if name == "request":
                body = (await part.read() if isinstance(part, UploadFile) else part.encode()) or body
            elif isinstance(part, UploadFile):
                files.append((await part.read(), (part.filename or "the file")[-100:]))
            elif part:
                keys.append((name, part))
    if len(files) > 1:
        raise InputError("send one metadata file")
    return Submission(body, tuple(keys), files[0] if files else None)


Submitted = Annotated[Submission, Depends(_receive)]
