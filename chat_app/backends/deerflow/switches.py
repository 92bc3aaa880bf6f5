"""The gateway's skills and MCP servers, which can be turned on and off."""

from dataclasses import dataclass
from urllib.parse import quote

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.reader import Json

MCP_CONFIG = "/api/mcp/config"
DESCRIPTION_CHARS = 400


@dataclass(frozen=True)
class Switch:
    """All that is kept of a skill or a server. The rest of a server's configuration may hold secrets."""

    name: str
    description: str
    enabled: bool
    is_custom: bool = False


async def skills(backend: Backend) -> tuple[Switch, ...]:
    return await backend.http.read(
        lambda raw: tuple(_switch(backend, each["name"], each) for each in raw["skills"]), "GET", "/api/skills"
    )


async def servers(backend: Backend) -> tuple[Switch, ...]:
    return await backend.http.read(
        lambda raw: tuple(_switch(backend, *each) for each in raw["mcp_servers"].items()), "GET", MCP_CONFIG
    )


async def set_skill(backend: Backend, name: str, enabled: bool) -> None:
    _require_accounts(backend)
    await backend.http.send("PUT", f"/api/skills/{segment(name)}", json={"enabled": enabled})


async def set_server(backend: Backend, name: str, enabled: bool) -> None:
    """PATCH changes the one flag. PUT would write the whole configuration back, from a masked copy."""
    _require_accounts(backend)
    await backend.http.send("PATCH", MCP_CONFIG, json={"server_name": name, "enabled": enabled})


def segment(name: str) -> str:
    """A name as one part of a path. The gateway decodes a slash before it picks the route."""
    if "/" in name or not name.strip("."):
        raise BackendError("There is nothing by this name.", 404)
    return quote(name, safe="", errors="replace")


def _require_accounts(backend: Backend) -> None:
    """A backend without accounts takes each of our users for its administrator."""
    if backend.user.owns_threads:
        raise BackendError("Only an administrator can change this.", 403)


def _switch(backend: Backend, name: str, raw: Json) -> Switch:
    description = backend.http.redactor.text(str(raw.get("description") or ""))
    if len(description) > DESCRIPTION_CHARS:
        description = f"{description[:DESCRIPTION_CHARS]}…"
    return Switch(str(name), description, bool(raw.get("enabled", True)), raw.get("category", "public") != "public")
