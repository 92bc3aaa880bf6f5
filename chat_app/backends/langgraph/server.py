"""The parts that a LangGraph server has."""

import re
from functools import partial

from chat_app.backends.base import Backend
from chat_app.backends.http.client import Http
from chat_app.backends.langchain.api import Api
from chat_app.backends.langchain.short_forms import GraphReader
from chat_app.backends.langgraph.files import StateFiles
from chat_app.backends.langgraph.runner import GraphRunner
from chat_app.backends.langgraph.threads import GraphThreads

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def graph_backend(http: Http) -> Backend:
    threads = GraphThreads(Api(http, GraphReader(http.redactor), thread_ids=_UUID))
    return Backend(
        http.user,
        http.address,
        GraphRunner(threads),
        threads,
        lambda: graph_backend(http.unchecked()),
        files=partial(StateFiles, threads),
    )
