"""Typed settings, read from THREADFOLD_* environment variables."""

import ipaddress
import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, urlsplit

import platformdirs
from pydantic import Field, IPvAnyNetwork, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

ENV_PREFIX = "THREADFOLD_"
NEEDS_SIGN_IN = (
    "This server listens beyond loopback and its backend has no accounts, so anyone could use the agent. "
    f"Set {ENV_PREFIX}OIDC_ISSUER, or {ENV_PREFIX}USER_HEADER with {ENV_PREFIX}TRUSTED_PROXIES, "
    "or use a DeerFlow gateway that has auth on"
)


class SettingsError(ValueError):
    """A setting is wrong. The message names it and is fit to show."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, frozen=True)

    backend: str | None = None
    backend_api_key: SecretStr | None = None
    model: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(default=3000, ge=1, le=65535)
    public_url: str | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("threadfold", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    retention_days: int | None = Field(default=None, ge=1)
    tool_details: bool = True
    redact: Annotated[list[str], NoDecode] = Field(default_factory=list, repr=False)
    max_message_bytes: int = Field(default=200_000, ge=1, le=10_000_000)
    max_upload_bytes: int = Field(default=50 * 1024 * 1024, ge=1)
    requests_per_minute: int = Field(default=3000, ge=1)
    login_hours: float = Field(default=168, gt=0, le=24 * 365)
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_allowed: Annotated[list[str], NoDecode] = Field(default_factory=list)
    user_header: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]+$")
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode] = Field(default_factory=list)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    replay_file: Path | None = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(default=None, ge=1, le=65535)

    @property
    def base_path(self) -> str:
        """What goes before every path that a browser is given: "" or, under a sub-path, "/agents"."""
        return urlsplit(self.public_url or "").path

    @property
    def socket_buffer_bytes(self) -> int:
        """Room for the longest message even if JSON writes every byte as a six-byte escape, and for its envelope."""
        return 6 * self.max_message_bytes + 1_000_000

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Env files and compose files leave quotes and spaces in values. An empty value means the default."""
        tidied = {name: _unquote(value) if isinstance(value, str) else value for name, value in values.items()}
        return {name: value for name, value in tidied.items() if value != ""}

    @field_validator("backend")
    @classmethod
    def _bare_backend(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = _web_address(value)
        if url.username or url.password:
            raise ValueError(f"must not hold a user name or password; use {ENV_PREFIX}BACKEND_API_KEY")
        return url._replace(path=re.sub(r"/api(/langgraph)?$", "", url.path)).geturl()

    @field_validator("public_url")
    @classmethod
    def _plain_public_url(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = _web_address(value)
        # The path is written into pages and scripts, so it may hold nothing that needs escaping there.
        if url.username or url.password or not re.fullmatch(r"(/[\w~-][\w.~-]*)*", url.path, re.ASCII):
            raise ValueError("must look like https://chat.example.com/agents, with only letters, digits and - _ . ~")
        return url.geturl()

    @field_validator("backend_api_key")
    @classmethod
    def _fits_a_header(cls, value: SecretStr | None) -> SecretStr | None:
        if value and not re.fullmatch(r"[ -~]+", value.get_secret_value()):
            raise ValueError("must be one line of ASCII")
        return value

    @field_validator("host", "metrics_host")
    @classmethod
    def _bare_host(cls, value: str) -> str:
        return value.strip("[]").lower()

    @field_validator("log_level", mode="before")
    @classmethod
    def _lower_case(cls, value: str) -> str:
        return value.lower()

    @field_validator("database_url")
    @classmethod
    def _postgres_url(cls, value: str | None) -> str | None:
        if value is None:
            return None
        from sqlalchemy import exc, make_url

        with suppress(exc.ArgumentError, ValueError):
            if make_url(value).get_backend_name() in ("postgres", "postgresql"):
                return value
        raise ValueError("must look like postgresql://user:password@host:5432/name. Leave it unset for SQLite")

    @field_validator("oidc_issuer")
    @classmethod
    def _bare_issuer(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = _web_address(value if "://" in value else f"https://{value}")
        return url.geturl().removesuffix("/.well-known/openid-configuration")

    @field_validator("oidc_allowed")
    @classmethod
    def _emails_or_domains(cls, values: list[str]) -> list[str]:
        return [value.lower() if "@" in value else f"@{value.lower()}" for value in values]

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, value: Path) -> Path:
        return value.expanduser().absolute()

    @field_validator("redact", "oidc_allowed", "trusted_proxies", mode="before")
    @classmethod
    def _split_list(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.startswith("["):
            return json.loads(value)
        return [item for part in re.split(r"[,\n]", value) if (item := _unquote(part))]

    @model_validator(mode="after")
    def _one_source_of_models(self) -> Self:
        if self.backend and self.model:
            raise ValueError(
                f"--model ({ENV_PREFIX}MODEL) picks the built-in backend's model, so it cannot go with "
                f"--backend ({ENV_PREFIX}BACKEND), which has its own models. Give only one"
            )
        return self

    @model_validator(mode="after")
    def _one_whole_sign_in(self) -> Self:
        if self.oidc_issuer and self.user_header:
            raise ValueError(f"{ENV_PREFIX}OIDC_ISSUER: cannot go with {ENV_PREFIX}USER_HEADER. Give only one")
        needs = {
            "oidc_issuer": "oidc_client_id",
            "oidc_client_id": "oidc_issuer",
            "oidc_allowed": "oidc_issuer",
            "user_header": "trusted_proxies",
        }
        for name, other in needs.items():
            if getattr(self, name) and not getattr(self, other):
                raise ValueError(f"{ENV_PREFIX}{name.upper()}: needs {ENV_PREFIX}{other.upper()} too")
        return self


@cache
def get_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Pydantic's own text quotes the input, which may be a secret.
        raise SettingsError(
            "\n".join(_describe(problem["loc"], problem["msg"]) for problem in error.errors())
        ) from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _describe(location: tuple[int | str, ...], message: str) -> str:
    message = message.removeprefix("Value error, ")
    return f"{ENV_PREFIX}{str(location[0]).upper()}: {message}." if location else f"{message}."


def _unquote(value: str) -> str:
    value = value.strip()
    quoted = re.fullmatch(r"\"([^\"]*)\"|'([^']*)'", value)
    return value[1:-1].strip() if quoted else value


def _web_address(value: str) -> SplitResult:
    url = urlsplit(value if "://" in value else f"http://{value}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or re.search(r"\s", value):
        raise ValueError("must be an http or https address, such as http://localhost:8001")
    if url.query or url.fragment:
        raise ValueError("must not have a part after ? or #")
    return url._replace(netloc=url.netloc.lower(), path=url.path.rstrip("/"))
