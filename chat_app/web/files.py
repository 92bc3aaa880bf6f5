"""A thread's files."""

from starlette.routing import Route

ROUTES: list[Route] = []
