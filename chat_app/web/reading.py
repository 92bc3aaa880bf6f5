"""A whole thread as a page to read or print."""

from starlette.routing import Route

ROUTES: list[Route] = []
