"""Settings from `SPECIMEN_*` environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPECIMEN_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("specimen", appauthor=False))
