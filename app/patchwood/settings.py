"""Every setting, each also an environment variable `PATCHWOOD_<NAME>`. docs/settings.md lists them."""

from pathlib import Path

import joblib
from pydantic import ByteSize, Field, NonNegativeInt, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

PREFIX = "PATCHWOOD_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    store: Path = Path("model_store")
    # Unlike `os.cpu_count`, joblib honours a container's CPU quota.
    threads: PositiveInt = Field(default_factory=joblib.cpu_count)
    workers: NonNegativeInt = 1
    weights: Path | None = None
    model_cache_bytes: ByteSize = ByteSize(1024**3)
    descriptor_cache_bytes: ByteSize = ByteSize(4 * 1024**3)

    max_upload_bytes: ByteSize = ByteSize(4 * 1024**3)
    max_unpacked_bytes: ByteSize = ByteSize(16 * 1024**3)
    max_picture_bytes: ByteSize = ByteSize(512 * 1024**2)
    max_pixels: PositiveInt = 210_000_000
    max_files: PositiveInt = 500_000
    max_trees: PositiveInt = 100
    max_depth: NonNegativeInt = 12
    max_queued_jobs: PositiveInt = 1000

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        values = self.model_dump(mode="json", exclude_none=True)
        return {PREFIX + name.upper(): str(value) for name, value in values.items()}
