"""Settings from `SPECIMEN_*` environment variables."""

from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from specimen.core.errors import InputError, Problem

Lane = Literal["cpu", "cpu-long", "cpu-vendor", "gpu", "gpu-long"]
"""A queue, or a part of one that has workers of its own, so that shards never wait for its work.

A `long` lane takes what cannot be cut into shards, and `cpu-vendor` what mostly waits for a vendor's answers.
"""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPECIMEN_", env_ignore_empty=True, allow_inf_nan=False)

    home: Path = Field(default_factory=lambda: user_data_path("specimen", appauthor=False))


class DeviceSettings(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"


class ServiceSettings(DeviceSettings):
    """docs/operating.md explains each."""

    database_url: str | None = Field(None, repr=False)
    store: str | None = None
    store_options: dict[str, Any] = Field({}, repr=False)

    max_request_mb: int = Field(64, ge=1)
    max_upload_mb: int = Field(2048, ge=1)
    max_unpacked_mb: int = Field(8192, ge=1)
    max_archive_files: int = Field(250_000, ge=1)
    max_images: int = Field(2_000_000, ge=1)
    max_live_jobs: int = Field(100, ge=1)
    retention_days: float | None = Field(None, gt=0)

    worker_timeout: float = Field(10, ge=3)
    shard_attempts: int = Field(6, ge=2)
    store_patience: float = Field(300, ge=0)
    drain_seconds: float = Field(25, ge=0)
    sweep_seconds: float = Field(30, gt=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"


def device_setting() -> str:
    try:
        return DeviceSettings().device
    except ValidationError:
        raise InputError("SPECIMEN_DEVICE must be auto, cpu or cuda") from None


def service_settings() -> ServiceSettings:
    try:
        settings = ServiceSettings()
    except ValidationError as error:
        problems = [Problem(e["msg"], column=f"SPECIMEN_{e['loc'][0]}".upper()) for e in error.errors()]
        raise InputError("the settings have faults", problems) from None
    except SettingsError:
        raise InputError("SPECIMEN_STORE_OPTIONS must be a JSON object") from None
    settings.home = settings.home.resolve()
    settings.home.mkdir(parents=True, exist_ok=True)
    return settings
