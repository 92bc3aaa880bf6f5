"""Lucide's icons. The build makes them one mask, since a browser sets up a document for each image."""

import re

# Each icon's name in Lucide, and what shows it.
LINES = {
    "arrow-down": ".i-down",
    "arrow-up": ".i-up",
    "box": ".i-tool",
    "chart-no-axes-gantt": ".i-timeline",
    "check": ".i-check, .s-succeeded, .todo-completed",
    "chevron-left": ".i-left",
    "chevron-right": ".i-chevron",
    "circle": ".s-queued, .todo-pending",
    "circle-alert": ".i-alert",
    "circle-dot": ".todo-in_progress",
    "circle-question-mark": ".i-question, .m-waiting",
    "circle-stop": ".i-stopped, .s-stopped",
    "clock": ".i-clock, .s-timed_out, .s-waiting",
    "contrast": ".m-running, .subtask-head > .s-running",
    "copy": ".i-copy",
    "download": ".i-export, .i-download, .md [data-action]",
    "ellipsis": ".i-more",
    "external-link": ".i-outside",
    "file": ".i-file",
    "file-diff": ".i-diff",
    "file-text": ".i-page",
    "folder": ".i-folder",
    "git-branch": ".i-branch",
    "globe": ".i-globe",
    "key-round": ".i-key",
    "list": ".i-list",
    "loader-circle": ".s-running",
    "log-out": ".i-sign-out",
    "maximize-2": ".md button[data-action=enlarge]",
    "menu": ".i-menu",
    "message-square": ".i-chat",
    "panel-left": ".i-sidebar",
    "panel-right": ".i-panel",
    "paperclip": ".i-clip",
    "pause": ".i-pause",
    "pencil": ".i-pencil",
    "pin": ".i-pin",
    "play": ".i-play",
    "plus": ".i-plus",
    "rotate-cw": ".i-again",
    "search": ".i-search",
    "settings-2": ".i-sliders",
    "sparkle": ".i-spark",
    "terminal": ".i-terminal",
    "thumbs-down": ".i-bad",
    "thumbs-up": ".i-good",
    "trash-2": ".i-bin",
    "user": ".i-user",
    "x": ".i-close, .s-failed",
}
SOLIDS = {
    "circle": ".m-succeeded, .m-cut_short, .m-failed",
    "square": ".i-stop",
}
LOGO = "<path d='M4 6h12a4 4 0 0 1 0 8H8a2.5 2.5 0 0 0 0 5h12'/>"
MASKED = ".icon, .md [data-action]::before"
CREDIT = "/*! Icons: Lucide, ISC License, Copyright (c) Lucide Contributors, https://lucide.dev/license */"


def icon_sheet() -> str:
    """The icons stand in a row, and each selector moves the mask to its own."""
    shapes = {".i-logo": LOGO} | {selector: _shape(name) for name, selector in LINES.items()}
    for name, selector in SOLIDS.items():
        shapes[selector] = f"<g fill='red' transform='translate(6 6) scale(.5)'>{_shape(name)}</g>"
    count = len(shapes)
    row = "".join(f"<g transform='translate({24 * n})'>{shape}</g>" for n, shape in enumerate(shapes.values()))
    pen = "fill='none' stroke='red' stroke-width='2' stroke-linecap='round' stroke-linejoin='round'"
    image = f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {24 * count} 24' {pen}>{row}</svg>"
    mask = f'mask: url("data:image/svg+xml,{image}") 0 / {count}00% 100% no-repeat; mask-position: var(--icon);'
    places = (f"{selector} {{ --icon: {100 * n / (count - 1):.4f}%; }}" for n, selector in enumerate(shapes))
    return "\n".join([CREDIT, f"{MASKED} {{ {mask} }}", *places])


def _shape(name: str) -> str:
    from lucide import lucide_icon  # only the build needs it

    svg = lucide_icon(name)
    if not svg.startswith("<svg"):  # for an unknown name, the library gives a comment and a placeholder
        raise LookupError(f"Lucide has no icon called {name}.")
    return "".join(re.findall(r"<(?!/?svg)[^>]+>", svg)).replace('"', "'")
