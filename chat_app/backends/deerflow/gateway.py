"""Which release of the gateway this is, and the parts that it has."""

from dataclasses import dataclass, field
from functools import partial
from typing import Self

from chat_app.backends.base import Backend, Profile, Starter
from chat_app.backends.deerflow.assistance import GatewayAgents, GatewayCompaction, GatewaySuggestions
from chat_app.backends.deerflow.branches import GatewayBranches, GatewayFeedback
from chat_app.backends.deerflow.files import ArtifactFiles, WorkspaceChanges
from chat_app.backends.deerflow.memory import GatewayMemory
from chat_app.backends.deerflow.runner import GatewayRunner
from chat_app.backends.deerflow.switches import GatewaySkills, McpServers
from chat_app.backends.deerflow.threads import GatewayThreads
from chat_app.backends.deerflow.uploads import GatewayUploads
from chat_app.backends.deerflow.version_2_0 import Runner20, Threads20
from chat_app.backends.errors import NotFound, Unsupported
from chat_app.backends.http.client import Http
from chat_app.backends.langchain.api import Api
from chat_app.backends.langchain.reader import Json, Reader

TOO_OLD = "This DeerFlow gateway is older than version 2.0.0, the oldest that Threadfold works with. Upgrade it."
IN_2_0 = frozenset({"feedback", "uploads", "modes", "skills", "tools", "memory", "suggestions", "agents"})
FEATURES = IN_2_0 | {"branch", "save_file", "changes", "compact"}


@dataclass(frozen=True)
class Gateway:
    supports: frozenset[str] = FEATURES
    stated: Profile = field(default_factory=Profile)
    is_2_0: bool = False

    @classmethod
    async def examine(cls, http: Http) -> Self:
        """A release is known by the routes that it added. With accounts on, only a signed-in user can ask."""
        try:
            return await http.read(cls._read, "GET", "/api/features")
        except NotFound:
            has_2_0_route = not isinstance(await http.probe("/api/suggestions/config"), NotFound)
        try:  # again, since a proxy may have answered 404 to everything for a moment
            return await http.read(cls._read, "GET", "/api/features")
        except NotFound:
            if not has_2_0_route:
                raise Unsupported(TOO_OLD) from None
        return cls(IN_2_0, is_2_0=True)

    @classmethod
    def _read(cls, raw: Json) -> Self:
        """The built-in backend speaks only part of the dialect, and says which part."""
        stated = raw.get("threadfold") or {}
        disabled = set() if (raw.get("agents_api") or {}).get("enabled") else {"agents"}
        starters = tuple(Starter(str(each["title"]), str(each["prompt"])) for each in stated.get("starters") or ())
        profile = Profile(demo=bool(stated.get("demo")), starters=starters)
        return cls(frozenset(stated.get("supports", FEATURES)) - disabled, profile)

    def backend(self, http: Http) -> Backend:
        api, has = Api(http, Reader(http.redactor), "/api"), self.supports.__contains__
        threads = (Threads20 if self.is_2_0 else GatewayThreads)(api)
        return Backend(
            http.user,
            http.address,
            (Runner20 if self.is_2_0 else GatewayRunner)(threads, self.stated),
            threads,
            lambda: self.backend(http.unchecked()),
            modes=has("modes"),
            files=partial(ArtifactFiles, api, saves=has("save_file")),
            uploads=GatewayUploads(api) if has("uploads") else None,
            changes=WorkspaceChanges(api) if has("changes") else None,
            branches=GatewayBranches(api) if has("branch") else None,
            feedback=GatewayFeedback(api) if has("feedback") else None,
            agents=GatewayAgents(api) if has("agents") else None,
            skills=GatewaySkills(api) if has("skills") else None,
            tools=McpServers(api) if has("tools") else None,
            memory=GatewayMemory(api) if has("memory") else None,
            suggestions=GatewaySuggestions(api) if has("suggestions") else None,
            compaction=GatewayCompaction(api) if has("compact") else None,
        )
