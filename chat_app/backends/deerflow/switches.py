"""The gateway's skills and MCP servers, which can be turned on and off."""

from dataclasses import dataclass
from urllib.parse import quote

from chat_app.backends.deerflow.assistance import read_offer
from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.api import Api
from chat_app.backends.langchain.reader import Json
from chat_app.backends.parts import Offer, Switch

MCP_CONFIG = "/api/mcp/config"
DESCRIPTION_CHARS = 400
# The gateway activates no skill by these names, and the last is our own command.
RESERVED = {"bootstrap", "goal", "help", "memory", "models", "new", "status", "compact"}


@dataclass(frozen=True)
class GatewaySkills:
    api: Api

    async def offers(self) -> tuple[Offer, ...]:
        def read(raw: Json) -> tuple[Offer, ...]:
            return tuple(
                read_offer(each) for each in raw["skills"] if each.get("enabled") and each["name"] not in RESERVED
            )

        return await self.api.http.read(read, "GET", "/api/skills")

    async def switches(self) -> tuple[Switch, ...]:
        return await self.api.http.read(
            lambda raw: tuple(_switch(self.api, each["name"], each) for each in raw["skills"]), "GET", "/api/skills"
        )

    async def turn(self, name: str, enabled: bool) -> None:
        _require_accounts(self.api)
        await self.api.http.send("PUT", f"/api/skills/{segment(name)}", json={"enabled": enabled})


@dataclass(frozen=True)
class McpServers:
    api: Api

    async def switches(self) -> tuple[Switch, ...]:
        return await self.api.http.read(
            lambda raw: tuple(_switch(self.api, *each) for each in raw["mcp_servers"].items()), "GET", MCP_CONFIG
        )

    async def turn(self, name: str, enabled: bool) -> None:
        """PATCH changes the one flag. PUT would write the whole configuration back, from a masked copy."""
        _require_accounts(self.api)
        await self.api.http.send("PATCH", MCP_CONFIG, json={"server_name": name, "enabled": enabled})


def segment(name: str) -> str:
    """A name as one part of a path. The gateway decodes a slash before it picks the route."""
    if "/" in name or not name.strip("."):
        raise BackendError("There is nothing by this name.", 404)
    return quote(name, safe="", errors="replace")


def _require_accounts(api: Api) -> None:
    """A backend without accounts takes each of our users for its administrator."""
    if api.user.owns_threads:
        raise BackendError("Only an administrator can change this.", 403)


def _switch(api: Api, name: str, raw: Json) -> Switch:
    description = api.http.redactor.text(str(raw.get("description") or ""))
    if len(description) > DESCRIPTION_CHARS:
        description = f"{description[:DESCRIPTION_CHARS]}…"
    return Switch(str(name), description, bool(raw.get("enabled", True)), raw.get("category", "public") != "public")
