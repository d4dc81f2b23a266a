"""Every setting, each also an environment variable `PATCHWOOD_<NAME>`. docs/settings.md lists them."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Literal

from pydantic import (
    ByteSize,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

PREFIX = "PATCHWOOD_"

LogFormat = Literal["text", "json"]


def _granted_cores() -> int:
    """Unlike `os.cpu_count`, joblib honours a container's CPU quota."""
    import joblib  # It imports NumPy, which a client does without.

    return int(joblib.cpu_count())


class ClientSettings(BaseSettings):
    """Where a client finds the server, and the keys that both know."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True)

    url: str = "http://127.0.0.1:8000"
    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None

    @field_validator("api_key", "predict_key")
    @classmethod
    def _check_key(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        # A key that comes from a file often brings its line end along.
        key = SecretStr(key.get_secret_value().strip())
        if not re.fullmatch("[!-~]+", key.get_secret_value()):
            raise ValueError("a key is made of ASCII letters, digits and punctuation, with no spaces")
        return key


class Settings(ClientSettings):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    store: Path = Path("model_store")
    database_url: SecretStr | None = None
    blob_url: str | None = None
    log_format: LogFormat = "text"
    threads: PositiveInt = Field(default_factory=_granted_cores)
    workers: NonNegativeInt = 1
    weights: Path | None = None
    model_cache_bytes: ByteSize = ByteSize(1024**3)
    descriptor_cache_bytes: ByteSize = ByteSize(4 * 1024**3)
    picture_memory_bytes: ByteSize = ByteSize(1280 * 1024**2)

    max_upload_bytes: ByteSize = ByteSize(4 * 1024**3)
    max_json_bytes: ByteSize = ByteSize(1024**2)
    max_idle_seconds: PositiveFloat = 60
    max_queued_requests: PositiveInt = 256
    max_unpacked_bytes: ByteSize = ByteSize(16 * 1024**3)
    max_picture_bytes: ByteSize = ByteSize(512 * 1024**2)
    max_pixels: PositiveInt = 210_000_000
    max_table_bytes: ByteSize = ByteSize(32 * 1024**2)
    max_files: PositiveInt = 250_000
    max_classify_files: PositiveInt = 10_000
    max_classes: PositiveInt = 1000
    max_model_bytes: ByteSize = ByteSize(320 * 1024**2)
    max_trees: PositiveInt = 100
    max_depth: NonNegativeInt = 12
    max_queued_jobs: PositiveInt = 1000

    @field_validator("predict_key")
    @classmethod
    def _check_keys_differ(cls, key: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if key is not None and key == info.data.get("api_key"):
            raise ValueError("it must differ from PATCHWOOD_API_KEY, or it could do everything")
        return key

    @field_validator("database_url")
    @classmethod
    def _check_database(cls, url: SecretStr | None) -> SecretStr | None:
        form = r"postgres(ql)?(\+psycopg)?://([^/@]*@)?[^/@:]*(\[[\w:]+\])?(:\d+)?/[^/?@]+(\?.*)?"
        if url is not None and not re.fullmatch(form, url.get_secret_value()):
            raise ValueError("write it as postgresql://USER:PASSWORD@HOST/DATABASE, with / and @ in a password escaped")
        return url

    @field_validator("blob_url")
    @classmethod
    def _check_bucket(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"s3://[\w.-]+(/[^?#]*)?", url):
            raise ValueError("write it as s3://BUCKET or s3://BUCKET/PREFIX; AWS_ENDPOINT_URL names the server")
        return url

    @property
    def needs_key(self) -> bool:
        """Only a server on loopback, with no key set, does without one."""
        try:
            is_local = ip_address(self.host).is_loopback
        except ValueError:
            is_local = self.host == "localhost"
        return not is_local or self.api_key is not None or self.predict_key is not None

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        return {
            PREFIX + name.upper(): value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            for name, value in self
            if value is not None
        }
