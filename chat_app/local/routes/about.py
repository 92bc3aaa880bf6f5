"""What this server is and what it can do."""

from starlette.requests import Request

from ..backend import Backend
from ..demo.script import STARTERS
from ..wire import Json
from .common import Routes

SUPPORTS = ["rename", "pin", "delete", "regenerate", "edit", "uploads", "save_file", "changes"]

routes = Routes()


@routes.on("GET", "/health")
async def health(backend: Backend, request: Request) -> Json:
    # Clients tell the dialects apart by this name.
    return {"status": "healthy", "service": "deer-flow-gateway"}


@routes.on("GET", "/api/v1/auth/me")
async def me(backend: Backend, request: Request) -> Json:
    return {"id": "default", "email": "", "system_role": "admin", "needs_setup": False, "oauth_provider": None}


@routes.on("GET", "/api/models")
async def models(backend: Backend, request: Request) -> Json:
    agent = backend.agent
    model = {
        "name": agent.model_name,
        "model": agent.model_name,
        "display_name": "Demo" if agent.demo else agent.model_name,
        "description": "Plays a script; no model is connected" if agent.demo else None,
        "supports_thinking": False,
        "supports_reasoning_effort": False,
    }
    return {"models": [model], "token_usage": {"enabled": True}}


@routes.on("GET", "/api/features")
async def features(backend: Backend, request: Request) -> Json:
    demo = backend.agent.demo
    return {name: {"enabled": False} for name in ("agents_api", "browser_control", "mcp_tasks")} | {
        "threadfold": {
            "demo": demo,
            "starters": [{"title": title, "prompt": prompt} for title, prompt in STARTERS.items()] if demo else [],
            "supports": SUPPORTS if demo else [*SUPPORTS, "modes"],
        }
    }
