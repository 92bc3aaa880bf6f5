"""What stands in place of a transcript that has no rows."""

import reflex as rx

from chat_app.components.js import imported
from chat_app.components.parts import icon, supported, when
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.options import Options

# For a backend with skills that suggests nothing itself. Each begins a draft, which the user finishes.
OPENINGS = {
    "Research a topic": "Research this in depth and cite your sources:",
    "Write a document": "Write a clear, well-structured document about:",
    "Analyze data": "Analyze the attached file and chart what stands out:",
    "Build a web page": "Build a single web page that shows:",
}


def placeholder() -> rx.Component:
    return rx.el.div(
        rx.match(
            Chat.phase,
            ("new", _welcome()),
            ("ready", _welcome()),
            ("missing", _missing()),
            rx.el.span(icon("status s-running"), role="status", aria_label=t("Loading"), class_name="loading"),
        ),
        class_name="placeholder",
    )


def _welcome() -> rx.Component:
    return rx.fragment(
        rx.el.h2(t("What shall we work on?")),
        rx.foreach(
            Options.agents,
            lambda agent: when(
                agent.name == Options.picked.agent,
                rx.el.p(rx.el.span(agent.name, class_name="badge"), " ", agent.description),
            ),
        ),
        when(
            Options.demo,
            rx.el.p(
                t(
                    "This is a demo: a script plays the model's part. "
                    "To use a real model or your own agent server, start Threadfold with one of these:"
                ),
                rx.el.code("threadfold --model ollama:qwen3"),
                rx.el.code("threadfold --backend http://localhost:8001"),
                class_name="demo-note",
            ),
        ),
        rx.el.div(
            rx.foreach(Options.starters, lambda starter: _starter(t(starter.title), starter.prompt, sends=True)),
            when(
                supported("skills") & (Options.starters.length() == 0),
                *(_starter(t(title), t(words), sends=False) for title, words in OPENINGS.items()),
            ),
            class_name="starters",
        ),
    )


def _starter(title: rx.Var[str], prompt: rx.Var[str], sends: bool) -> rx.Component:
    send = imported("composer.jsx", "compose").partial(prompt if sends else f"{prompt} ", sends)
    return rx.el.button(
        rx.el.strong(title),
        rx.el.span(prompt),
        class_name="card starter",
        custom_attrs={"onClick": send},
    )


def _missing() -> rx.Component:
    return rx.fragment(
        rx.el.h2(t("This chat was not found")),
        rx.el.p(t("It may have been deleted, or it may belong to someone else.")),
        rx.el.a(t("Start a new chat"), href="/", class_name="button"),
    )
