"""API keys. Only a hash of each is kept."""

import hashlib
import hmac
import re
import secrets
import time
from dataclasses import asdict, dataclass
from typing import Literal

import sqlalchemy as sa

from specimen.core.errors import InputError
from specimen.core.library import LOCAL_OWNER, check_name
from specimen.store.database import Database
from specimen.store.schema import keys

Role = Literal["operator", "user"]
TICKET_SECONDS = 600
_TICKET = re.compile(r"([0-9a-f]{8})\.([0-9]{1,12})\.[0-9a-f]{64}")
_VALID = keys.select().where(keys.c.digest == sa.bindparam("digest"), keys.c.revoked_at.is_(None))
_ANY = sa.select(keys.c.id).limit(1)


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    key: str | None = None

    @property
    def owner(self) -> str:
        """Operators share their things, with each other and with the command line."""
        return LOCAL_OWNER if self.role == "operator" else self.name


LOCAL = Caller(LOCAL_OWNER, "operator")


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    role: Role
    created_at: float
    revoked_at: float | None = None


@dataclass(frozen=True)
class Keys:
    database: Database

    def add(self, name: str, role: Role) -> tuple[Key, str]:
        """The key's record, and its secret. Keys of one name are one user's."""
        if check_name(name) == LOCAL_OWNER:
            raise InputError(f"'{LOCAL_OWNER}' stands for the command line; choose another name")
        key = Key(secrets.token_hex(4), name, role, time.time())
        secret = f"specimen_{key.id}_{secrets.token_hex(24)}"
        self.database.run(keys.insert().values(digest=_digest(secret), **asdict(key)))
        return key, secret

    def revoke(self, id_or_name: str) -> list[Key]:
        found = [key for key in self.all() if id_or_name in (key.id, key.name)]
        if not found:
            raise InputError(f"no key has the id or name '{id_or_name[:80]}'")
        valid = keys.c.id.in_([key.id for key in found]), keys.c.revoked_at.is_(None)
        self.database.run(keys.update().where(*valid).values(revoked_at=time.time()))
        return [key for key in self.all() if id_or_name in (key.id, key.name)]

    def all(self) -> list[Key]:
        rows = self.database.read(keys.select().order_by(keys.c.created_at))
        return [Key(row.id, row.name, row.role, row.created_at, row.revoked_at) for row in rows]

    def in_use(self) -> bool:
        """Revoked keys count, so that revoking the last one does not open the service to all."""
        return bool(self.database.read(_ANY))

    def caller(self, secret: str) -> Caller | None:
        rows = self.database.read(_VALID, {"digest": _digest(secret)})
        return Caller(rows[0].name, rows[0].role, rows[0].id) if rows else None

    def ticket(self, id: str, path: str) -> str:
        """Stands for a key, at one path and for a few minutes: a browser cannot add a header to a link."""
        (key,) = self.database.read(keys.select().where(keys.c.id == id))
        return _ticket(id, key.digest, str(int(time.time()) + TICKET_SECONDS), path)

    def bearer(self, ticket: str, path: str) -> Caller | None:
        if not (parts := _TICKET.fullmatch(ticket)) or int(parts[2]) < time.time():
            return None
        for key in self.database.read(
            keys.select().where(keys.c.id == parts[1], keys.c.revoked_at.is_(None))
        ):
            if hmac.compare_digest(ticket, _ticket(key.id, key.digest, parts[2], path)):
                return Caller(key.name, key.role, key.id)
        return None


def _ticket(id: str, digest: str, until: str, path: str) -> str:
    return f"{id}.{until}.{hmac.digest(digest.encode(), f'{until} {path}'.encode(), 'sha256').hex()}"


def _digest(secret: str) -> str:
    """A slow hash would add nothing to 192 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
