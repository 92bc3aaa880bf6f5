"""How each tool's step reads. To add a tool, add a line to TOOLS."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import msgspec

from chat_app.fold.messages import Call, StepStatus
from chat_app.fold.text import PAGE, Text, joined
from chat_app.fold.turn import PRESENT_TOOL
from chat_app.render.markdown.links import site_of
from chat_app.render.rows import Detail, Link, Step

SUMMARY_CHARS = 160
DETAIL_PAGES = 10
MAX_DETAILS = 30
MAX_LINKS = 6
_PAGE_TITLE = re.compile(r"^(?:#|Title:) +(\S.*)", re.MULTILINE)


@dataclass(frozen=True)
class Tool:
    icon: str
    label: str
    target: tuple[str, ...] = ()  # the first of these arguments that is present stands beside the label
    links: Callable[[Call, str], tuple[Link, ...]] | None = None  # from its result
    writes: bool = False
    may_write: bool = False  # files that its arguments do not name


def _result_links(_: Call, result: str) -> tuple[Link, ...]:
    found = _decoded(result)
    found = found.get("results") if isinstance(found, dict) else found
    links = []
    for each in found if isinstance(found, list) else ():
        match each:
            case {"url": str(url)} | {"source_url": str(url)} | {"image_url": str(url)} if url.startswith(
                ("https://", "http://")
            ):
                links.append(Link(summary(str(each.get("title") or url)), url, site_of(url)))
    return tuple(links[:MAX_LINKS])


def _page_link(call: Call, result: str) -> tuple[Link, ...]:
    url, title = argument(call, "url"), _PAGE_TITLE.search(result, 0, PAGE)
    return (Link(summary(title[1] if title else url), url, site_of(url)),) if site_of(url) else ()


_PATH = ("path", "file_path")
TOOLS = {
    "web_search": Tool("search", "Search the web", ("query",), links=_result_links),
    "internet_search": Tool("search", "Search the web", ("query",), links=_result_links),
    "tavily_search": Tool("search", "Search the web", ("query",), links=_result_links),
    "image_search": Tool("search", "Search for images", ("query",), links=_result_links),
    "web_fetch": Tool("globe", "Read a page", ("url",), links=_page_link),
    "browser_navigate": Tool("globe", "Open a page", ("url",)),
    "browser_snapshot": Tool("globe", "Look at the page"),
    "browser_click": Tool("globe", "Click on the page"),
    "browser_type": Tool("globe", "Type on the page"),
    "browser_get_text": Tool("globe", "Read a page"),
    "browser_back": Tool("globe", "Go back a page"),
    "browser_screenshot": Tool("globe", "Take a screenshot", may_write=True),
    "browser_close": Tool("globe", "Close the browser"),
    "ls": Tool("folder", "List a folder", _PATH),
    "glob": Tool("search", "Find files", ("pattern",)),
    "grep": Tool("search", "Search in files", ("pattern",)),
    "read_file": Tool("file", "Read a file", _PATH),
    "view_image": Tool("file", "Look at an image", ("image_path", *_PATH)),
    "write_file": Tool("pencil", "Write a file", _PATH, writes=True),
    "str_replace": Tool("pencil", "Edit a file", _PATH, writes=True),
    "edit_file": Tool("pencil", "Edit a file", _PATH, writes=True),
    "present_files": Tool("file", "Present files"),
    "bash": Tool("terminal", "Run a command", ("command",), may_write=True),
    "execute": Tool("terminal", "Run a command", ("command",), may_write=True),
    "write_todos": Tool("list", "Update the plan"),
    "ask_clarification": Tool("question", "Ask a question"),
    "task": Tool("branch", "Start a subtask", may_write=True),
}


def step_of(key: str, call: Call, status: StepStatus, opened: Collection[str], show_details: bool) -> Step:
    tool = TOOLS.get(call.tool) or Tool("tool", call.tool or "Tool result")
    result, is_open = call.result, show_details and key in opened
    return Step(
        key=key,
        status=status,
        icon=tool.icon,
        label=summary(argument(call, "description")) or tool.label,
        target=summary(_begun_todo(call) or argument(call, *tool.target)).removeprefix("/mnt/user-data/"),
        error=summary(result.text if show_details else result.error_type) if result and not result.ok else "",
        links=tool.links(call, result.text) if result and result.ok and tool.links and show_details else (),
        file=argument(call, *_PATH) if tool.writes else "",
        openable=show_details,
        open=is_open,
        details=_details(call) if is_open else (),
        edited=call.proposed is not None,
    )


def argument(call: Call, *names: str) -> str:
    """The start of the first named argument that the call has."""
    return next((call.args[name][0] for name in names if call.args.get(name)), "")


def summary(text: str) -> str:
    line = " ".join(text[: 2 * SUMMARY_CHARS].split())
    return line if len(line) <= SUMMARY_CHARS else line[: SUMMARY_CHARS - 1] + "…"


def presented_paths(call: Call) -> list[str]:
    if call.tool != PRESENT_TOOL or not call.result or not call.result.ok:
        return []
    listed = _decoded(joined(call.args.get("filepaths", ())))
    return list(dict.fromkeys(path for path in listed if isinstance(path, str))) if isinstance(listed, list) else []


def capped(name: str, text: Text) -> Detail:
    return Detail(name, joined(text[:DETAIL_PAGES]), len(text) > DETAIL_PAGES)


def _details(call: Call) -> tuple[Detail, ...]:
    details = [capped(name, text) for name, text in call.args.items() if name != "description"][:MAX_DETAILS]
    if call.result:
        limit = DETAIL_PAGES * PAGE
        details.append(Detail("Result", call.result.text[:limit], len(call.result.text) > limit))
    return tuple(details)


def _begun_todo(call: Call) -> str:
    todos = _decoded(joined(call.args.get("todos", ()))) if call.tool == "write_todos" and call.result else None
    for todo in todos if isinstance(todos, list) else ():
        match todo:
            case {"status": "in_progress", "content": str(text)}:
                return text
    return ""


def _decoded(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None
