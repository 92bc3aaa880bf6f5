"""The theme of the pages that run no script."""

from starlette.requests import HTTPConnection


def theme_of(request: HTTPConnection) -> str:
    """Empty for the system's."""
    theme = request.cookies.get("threadfold_theme", "")
    return theme if theme in ("light", "dark") else ""
