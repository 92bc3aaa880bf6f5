"""Turn PROVIDER:NAME into a chat model. Parsing imports nothing slow, so a mistake is reported at once."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

PROVIDERS = ("openai", "anthropic", "ollama")
OLLAMA_PORT = 11434


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    base_url: str | None
    api_key: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        provider, _, name = (part.strip() for part in text.partition(":"))
        provider = provider.lower()
        if provider not in PROVIDERS or not name:
            raise ValueError(f"--model {text!r} is not one of openai:NAME, anthropic:NAME or ollama:NAME.")
        if provider == "ollama":
            return cls(provider, name, _ollama_url(), "unused")

        url_variable, key_variable = f"{provider.upper()}_BASE_URL", f"{provider.upper()}_API_KEY"
        base_url, api_key = _variable(url_variable), _variable(key_variable)
        if base_url and not base_url.startswith(("http://", "https://")):
            raise ValueError(f"{url_variable} must start with http:// or https://.")
        if not api_key and not (provider == "openai" and base_url):
            alternative = f", or {url_variable} for a compatible server" if provider == "openai" else ""
            raise ValueError(f"--model {provider}:{name} needs {key_variable} to be set{alternative}.")
        return cls(provider, name, base_url or None, api_key or "unused")

    def load(self) -> "BaseChatModel":
        options = {"model": self.name, "api_key": self.api_key, "stream_usage": True}
        if self.base_url:
            options["base_url"] = self.base_url
        if self.provider == "anthropic":
            from langchain_anthropic import ChatAnthropic

            return ChatAnthropic(**options)

        from .openai_compatible import ChatOpenAICompatible

        return ChatOpenAICompatible(**options, use_responses_api=False)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().strip("\"'")


def _ollama_url() -> str:
    """OLLAMA_HOST is a URL, or a bare host whose port is optional."""
    host = _variable("OLLAMA_HOST").rstrip("/").removesuffix("/v1") or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if urlsplit(f"//{host}").port else f"http://{host}:{OLLAMA_PORT}"
    return f"{host}/v1"
