"""A thread as a file."""

from starlette.routing import Route

ROUTES: list[Route] = []
