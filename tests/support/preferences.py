"""The gateway's skills, MCP servers and memory, and the way to them on the page."""

import itertools

from playwright.sync_api import expect

from tests.support.chat import button
from tests.support.gateway import refusal

SERVER_SECRET = "unmasked-argument-7f3a"


class Preferences:
    def __init__(self, gateway):
        self.skills = [
            {"name": "deep-research", "description": "Researches a topic.", "category": "public", "enabled": True},
            {"name": "tide-tables", "description": "Reads <b>tides</b>.", "category": "custom", "enabled": False},
        ]
        self.servers = {"charts": {"enabled": False, "description": "Draws charts.", "args": ["--key", SERVER_SECRET]}}
        self.memory = {"user": {"workContext": {"summary": "Runs a ferry line."}}, "history": {}, "facts": []}
        self._ids = itertools.count()
        self._add("Prefers metric units")
        for method in ("GET", "PUT", "PATCH", "POST", "DELETE"):
            gateway.on(method, "^/api/(skills|mcp|memory)", self._reply)

    def _add(self, content, confidence=0.9, category="context"):
        fact = {"id": f"fact_{next(self._ids)}", "content": content, "category": category, "confidence": confidence}
        self.memory["facts"].append(fact)

    async def _reply(self, request):
        body = await request.json() if await request.body() else None
        facts = {fact["id"]: fact for fact in self.memory["facts"]}
        match request.method, request.url.path.split("/")[2:]:
            case "GET", ["skills"]:
                return {"skills": self.skills}
            case "PUT", ["skills", name]:
                next(skill for skill in self.skills if skill["name"] == name).update(body)
                return {}
            case "GET" | "PATCH", ["mcp", "config"]:
                if body:
                    self.servers[body["server_name"]]["enabled"] = body["enabled"]
                return {"mcp_servers": self.servers}
            case "GET", ["memory"] | ["memory", "export"]:
                pass
            case "POST", ["memory", "facts"]:
                if any(fact["content"] == body["content"] for fact in facts.values()):
                    return refusal(409, "That is a duplicate.")
                self._add(**body)
            case "PATCH", ["memory", "facts", fact_id]:
                facts[fact_id].update(body)
            case "DELETE", ["memory", "facts", fact_id]:
                self.memory["facts"].remove(facts[fact_id])
            case "DELETE", ["memory"]:
                self.memory = {"facts": []}
            case "POST", ["memory", "import"]:
                self.memory = body
            case _:
                return refusal(404)
        return self.memory


def open_settings(page, section="General"):
    dialog = page.get_by_role("dialog", name="Settings")
    if not dialog.count():
        page.keyboard.press("ControlOrMeta+,")
    button(dialog, section).click()
    expect(dialog.get_by_role("region", name=section)).to_be_visible()
    expect(dialog.get_by_text("Loading…")).to_have_count(0)
    return dialog
