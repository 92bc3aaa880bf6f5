"""Reflex plugins for a checkout. They edit files that Reflex generates, which is why its version is pinned."""

import json
from pathlib import Path
from typing import Any

import reflex as rx
from reflex.plugins import Plugin

from chat_app.components.icons import icon_sheet
from chat_app.launch.builtin import start_builtin_backend
from chat_app.launch.javascript import find_javascript_tools
from chat_app.launch.serve import prepare_data_dir
from chat_app.settings import get_settings
from chat_app.web.language import CATALOGUE_PATH, with_catalogue

CLIENT_RUNTIME = "utils/state.js"
VITE_CONFIG = "vite.config.js"
ICON_SHEET = "icon-shapes.css"
DOCUMENT = "app/_document.js"
# Reflex's client uses eval, which stops names from being shortened in its whole chunk, so it gets its own.
# The entry is in none: it starts the app, so it must run after the page's own script.
INITIAL_CHUNKS = """\
{ name: "vendor", tags: ["$initial"], test: /node_modules/ },
{ name: "reflex", tags: ["$initial"], test: /utils.state[.]js/ },
{ name: "app", tags: ["$initial"], test: (id) => !id.includes("entry.client") },
"""


class Bundling(Plugin):
    """Makes one build work at any address, and load in few requests."""

    def __init__(self) -> None:
        # Reflex's own command listens on every interface.
        rx.constants.PackageJson.Commands.DEV = "react-router dev --host 127.0.0.1"  # pyright: ignore[reportAttributeAccessIssue]
        find_javascript_tools()

    def pre_compile(self, **context: Any) -> None:
        context["add_modify_task"](CLIENT_RUNTIME, lambda _: _connect_to_own_origin())
        context["add_modify_task"](VITE_CONFIG, _group_initial_modules)
        context["add_modify_task"](VITE_CONFIG, _leave_out_emotion)


class Icons(Plugin):
    def get_stylesheet_paths(self, **context: Any) -> list[str]:
        return [f"./{ICON_SHEET}"]

    def get_static_assets(self, **context: Any) -> list[tuple[Path, str]]:
        return [(Path("styles", ICON_SHEET), icon_sheet())]


class Development(Plugin):
    """Gives `reflex run` what the command provides: one origin, the catalogue and the built-in backend."""

    def pre_compile(self, **context: Any) -> None:
        context["add_modify_task"](VITE_CONFIG, _proxy_to_backend)
        # The command puts the catalogue in the page itself, and only its build has a frontend path.
        if not rx.config.get_config().frontend_path:
            context["add_modify_task"](DOCUMENT, _ask_for_catalogue)

    def post_compile(self, **context: Any) -> None:
        """Runs in the process that serves the app, and again after each reload."""
        from chat_app.web.app import wrap
        from chat_app.web.headers import SecurityHeaders, content_policy

        # With `--env prod` Reflex serves the page itself, so the hashes of its inline scripts are not known.
        policy = content_policy("'unsafe-inline'")
        context["app"].api_transformer = [with_catalogue, lambda reflex: SecurityHeaders(reflex, policy), wrap]
        prepare_data_dir(get_settings().data_dir)
        if get_settings().backend is None:
            self.backend = start_builtin_backend()


def _connect_to_own_origin() -> str:
    """Reflex bakes in the backend's address, and drops the port of an https page on localhost."""
    source = (Path(rx.constants.Templates.Dirs.WEB_TEMPLATE) / CLIENT_RUNTIME).read_text(encoding="utf-8")
    return _insert_after(
        source,
        "  const endpoint = new URL(url_str);\n",
        "  return new URL(import.meta.env.BASE_URL + endpoint.pathname.slice(1), window.location.href);\n",
    )


def _group_initial_modules(vite_config: str) -> str:
    return _insert_after(vite_config, "groups: [\n", INITIAL_CHUNKS)


def _leave_out_emotion(vite_config: str) -> str:
    stand_in = "./public/external/chat_app/components/js/elements.js"
    alias = f'{{ find: "@emotion/react", replacement: fileURLToPath(new URL("{stand_in}", import.meta.url)) }},\n'
    return _insert_after(vite_config, "alias: [\n", alias)


def _proxy_to_backend(vite_config: str) -> str:
    from chat_app.web.app import ROUTES

    backend = {"target": f"http://127.0.0.1:{rx.config.get_config().backend_port}", "ws": True}
    prefixes = ["/_event", CATALOGUE_PATH, *(route.path.partition("{")[0] for route in ROUTES)]
    proxy = {prefix: backend for prefix in prefixes if prefix not in ("/", "/chat/")}
    return _insert_after(vite_config, "  server: {\n", f"    proxy: {json.dumps(proxy)},\n")


def _ask_for_catalogue(document: str) -> str:
    return _insert_after(document, 'jsx("head",{},', f'jsx("script",{{src:"{CATALOGUE_PATH}"}}),')


def _insert_after(source: str, anchor: str, addition: str) -> str:
    if source.count(anchor) != 1:
        raise RuntimeError(f"Reflex's generated code has changed: expected {anchor!r} exactly once.")
    return source.replace(anchor, anchor + addition)
