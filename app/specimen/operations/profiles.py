"""`specimen profile show`, `export` and `add`."""

import json
from pathlib import Path
from typing import Any

from pydantic import Field

from specimen.core.files import read_limited, write_whole
from specimen.core.terminal import table
from specimen.operations.fields import File, Name
from specimen.operations.operation import Context, Operation
from specimen.plan.profile import Profile, open_profile
from specimen.tuning.profiles import MAX_BYTES, Listing, add_profile, export_profile

_PROFILE = "A profile's name, or NAME@VERSION"


class ShowProfile(Operation[dict[str, Any]]):
    profile: str = Field(description=_PROFILE)

    arguments = ("profile",)

    def run(self, context: Context) -> dict[str, Any]:
        stored = open_profile(self.profile, context.library)
        return {"profile": stored.asset.reference} | stored.profile.model_dump(mode="json", exclude_none=True)

    def summary(self, result: dict[str, Any]) -> str:
        profile = Profile(**{key: value for key, value in result.items() if key != "profile"})
        plain = profile.model_dump(mode="json", exclude_none=True, exclude_defaults=True)
        rows = [(key, json.dumps(choice)) for key, choice in plain.get("parameters", {}).items()]
        for label, own in plain.get("artifacts", {}).items():
            rows += [(f"{key} ({label}, with --match-artifacts)", json.dumps(v)) for key, v in own.items()]
        guided = f"; guided by {', '.join(profile.guides)}" if profile.guides else ""
        title = f"{result['profile']} for {profile.template or 'any template'}{guided}"
        return f"{title}\n{table(('Parameter', 'Value'), rows)}"


class ExportProfile(Operation[dict[str, Path]]):
    """It holds nothing of the samples' content."""

    profile: str = Field(description=_PROFILE)
    out: Path | None = Field(None, description="The file to write; by default, NAME.profile.json")

    arguments = ("profile",)

    def run(self, context: Context) -> dict[str, Path]:
        return self.write(export_profile(self.profile, context.library))

    def write(self, content: bytes) -> dict[str, Path]:
        out = self.out or Path(f"{self.profile.partition('@')[0]}.profile.json")
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, content)
        return {"out": out}

    def summary(self, result: dict[str, Path]) -> str:
        return f"Wrote {result['out']}."


class AddProfile(Operation[Listing]):
    file: File = Field(description="An exported profile")
    name: Name

    arguments, positional = ("file",), ("file", "name")

    def run(self, context: Context) -> Listing:
        return add_profile(read_limited(self.file, MAX_BYTES), self.name, context.library, self.file.name)

    def summary(self, result: Listing) -> str:
        return f"Added {result.name}@{result.version}."
