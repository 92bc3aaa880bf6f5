"""The steps of `reflex export`, with the slow one skipped when the JavaScript came out the same as last time.

`build` runs this in a process of its own, because compiling changes the classes that serving uses.
"""

import json
import re
import shutil

from reflex import constants
from reflex.environment import environment
from reflex.utils import build, prerequisites

from chat_app.launch.build import CLIENT, LOCK, WORK, digest, files_under
from chat_app.launch.paths import PACKAGE
from chat_app.web.frontend import BASE_PLACEHOLDER

STAMP = WORK / "build" / "inputs.sha256"


def export() -> None:
    environment.REFLEX_ENV_MODE.set(constants.Env.PROD)
    environment.REFLEX_COMPILE_CONTEXT.set(constants.CompileContext.EXPORT)
    if prerequisites.needs_reinit():
        prerequisites.initialize_reflex_user_directory()
        prerequisites.initialize_frontend_dependencies()
    # Reflex only ever adds to this copy of assets/.
    shutil.rmtree(WORK / "public", ignore_errors=True)
    prerequisites.get_compiled_app(prerender_routes=False)
    build.set_env_json()
    _format_package_list()
    _refuse_style_props()
    inputs = _digest_inputs()
    if not (STAMP.exists() and STAMP.read_text() == inputs):
        build.build()
        _preload_routes()
        STAMP.write_text(inputs)


def _format_package_list() -> None:
    """Reflex and bun lay this file out differently, which would show as a change after a build."""
    file = LOCK / "package.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()), indent=2, sort_keys=True) + "\n", encoding="utf-8")


def _refuse_style_props() -> None:
    for file in files_under(WORK / "app", WORK / "app_components"):
        if re.search(r"[{,]css:", file.read_text(encoding="utf-8")):
            raise RuntimeError(f"A style prop in {file.stem} would do nothing. Use a class and a sheet in assets/.")


def _digest_inputs() -> str:
    skipped = ("node_modules", "build", "backend", ".react-router")
    folders = [path for path in WORK.iterdir() if path.is_dir() and path.name not in skipped]
    return digest([*files_under(*folders), *WORK.glob("*.js"), WORK / "bun.lock", PACKAGE / "launch" / "export.py"])


def _preload_routes() -> None:
    """The page names only the root's modules, so the browser would learn of a route's a round trip later."""
    page = CLIENT / "index.html"
    html = page.read_text(encoding="utf-8")
    # Libraries bring files of the same name.
    manifest = next(file for file in CLIENT.glob("assets/manifest-*.js") if file.name in html).read_text("utf-8")
    modules = dict.fromkeys(re.findall(rf'{BASE_PLACEHOLDER}/assets/[^"`]+\.js', manifest))
    wanted = (module for module in modules if module not in html and "/_404_" not in module)
    links = "".join(f'<link rel="modulepreload" href="{module}"/>' for module in wanted)
    page.write_text(html.replace("</head>", f"{links}</head>", 1), encoding="utf-8")


if __name__ == "__main__":
    export()
