"""Line icons on a 24-unit grid. The build makes them one mask, since a browser sets up a document for each image."""

# What shows the icon, and its path.
ICONS = {
    ".i-logo": "M4 6h12a4 4 0 0 1 0 8H8a2.5 2.5 0 0 0 0 5h12",
    ".i-plus": "M12 5v14M5 12h14",
    ".i-up": "M12 19V5M6 11l6-6 6 6",
    ".i-down": "M12 5v14M6 13l6 6 6-6",
    ".i-chevron": "M9 6l6 6-6 6",
    ".i-close": "M6 6l12 12M18 6L6 18",
    ".i-menu": "M4 7h16M4 12h16M4 17h16",
    ".i-stop": "M8 8h8v8H8zM10 10h4v4h-4zM12 11v2",
    ".i-search": "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
    ".i-globe": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18",
    ".i-folder": "M3 6h6l2 3h10v10H3z",
    ".i-file": "M6 3h8l5 5v13H6zM14 3v5h5",
    ".i-pencil": "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4",
    ".i-terminal": "M5 7l5 5-5 5M13 18h6",
    ".i-list": "M10 7h10M10 12h10M10 17h10M4 7h1M4 12h1M4 17h1",
    ".i-question": "M8 9a4 4 0 1 1 6 3.5c-1.5 1-2 1.5-2 3M12 20v.1",
    ".i-branch": "M6 4v16M6 14c8 0 12-1 12-9M15 7l3-3 3 3",
    ".i-tool": "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
    ".i-spark": "M12 3c1 6 3 8 9 9c-6 1-8 3-9 9c-1-6-3-8-9-9c6-1 8-3 9-9",
    ".i-alert": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7.5v5.5M12 16.5v.1",
    ".i-copy": "M9 9h11v11H9zM5 15H4V4h11v1",
    ".i-check, .s-succeeded, .todo-completed": "M5 12.5l4.5 4.5L19 7.5",
    ".s-failed": "M7 7l10 10M17 7L7 17",
    ".s-running": "M12 4a8 8 0 1 1-8 8",
    ".s-queued, .todo-pending": "M5 12a7 7 0 1 0 14 0a7 7 0 1 0-14 0",
    ".todo-in_progress": "M5 12a7 7 0 1 0 14 0a7 7 0 1 0-14 0M10.5 12a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0",
    ".i-stopped, .s-stopped": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M9.5 9.5h5v5h-5z",
    ".i-clock, .s-timed_out, .s-waiting": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2",
    ".m-running, .subtask-head > .s-running": "M4 12a8 8 0 1 0 16 0a8 8 0 1 0-16 0M12 9a3 3 0 0 1 0 6zM13.5 11v2",
    ".i-user": "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21a8 7 0 0 1 16 0",
    ".i-key": "M4 15a4 4 0 1 0 8 0a4 4 0 1 0-8 0M11 12l9-9M16 7l3 3",
    ".i-sign-out": "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
    ".i-clip": "M18 8v7a6 6 0 0 1-12 0V7a4 4 0 0 1 8 0v8a2 2 0 0 1-4 0V8",
    ".i-sidebar": "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2M9.5 4v16",
    ".i-more": "M4 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0M11 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0M18 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    ".i-pin": "M8 3h8M9.5 3v6L6 15h12l-3.5-6V3M12 15v6",
    ".i-page": "M5 3h14v18H5zM9 8h6M9 12h6M9 16h3",
    ".i-export": "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
    ".i-bin": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
    ".i-again": "M20 12a8 8 0 1 1-2.6-5.9L20 8.5M20 3.5v5h-5",
    ".i-good, .i-bad": "M7 10v10H3V10zM7 10l4-7c2 0 3 1 3 3l-.5 3H19c1.5 0 2 1 2 2l-2 7.5c-.3 1-1 1.5-2 1.5H7",
    ".m-waiting": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8 .5-1.2 .8-1.2 1.6M12 16.5v.1",
    ".i-timeline": "M4 6h8M9 12h8M13 18h7",
    ".i-left": "M15 6l-6 6 6 6",
    ".i-play": "M8 5l11 7-11 7z",
    ".i-pause": "M7 5h2v14H7zM15 5h2v14h-2z",
    ".i-panel": "M3 5h18v14H3zM14 5v14",
    ".i-diff": "M6 3h8l5 5v13H6zM12.5 8v6M9.5 11h6M9.5 17h6",
    ".i-outside": "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
    ".i-chat": "M4 5h16v11H10l-4 4v-4H4z",
    ".i-sliders": "M4 7h9M19 7h1M4 17h1M11 17h9M13 7a3 3 0 1 0 6 0a3 3 0 1 0-6 0M5 17a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    ".m-succeeded, .m-cut_short, .m-failed": (
        "M7 12a5 5 0 1 0 10 0a5 5 0 1 0-10 0M8.7 12a3.3 3.3 0 1 0 6.6 0a3.3 3.3 0 1 0-6.6 0"
        "M10.4 12a1.6 1.6 0 1 0 3.2 0a1.6 1.6 0 1 0-3.2 0h3"
    ),
    ".i-download, .md [data-action]": "M12 4v11M7 11l5 5 5-5M5 20h14",
    ".md button[data-action=enlarge]": "M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6",
}
MASKED = ".icon, .md [data-action]::before"


def icon_sheet() -> str:
    """The icons stand in a row, and each selector moves the mask to its own."""
    count = len(ICONS)
    paths = "".join(f"<path transform='translate({24 * n})' d='{path}'/>" for n, path in enumerate(ICONS.values()))
    pen = "fill='none' stroke='red' stroke-width='2' stroke-linecap='round' stroke-linejoin='round'"
    image = f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {24 * count} 24' {pen}>{paths}</svg>"
    mask = f'mask: url("data:image/svg+xml,{image}") 0 / {count}00% 100% no-repeat; mask-position: var(--icon);'
    places = (f"{selector} {{ --icon: {100 * n / (count - 1):.4f}%; }}" for n, selector in enumerate(ICONS))
    return "\n".join([f"{MASKED} {{ {mask} }}", *places])
