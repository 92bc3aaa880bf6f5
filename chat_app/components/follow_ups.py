"""Above the composer: queued messages, and suggestions for the next one."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.controls import awaiting_reply
from chat_app.components.forms import KeptForm
from chat_app.components.js import imported
from chat_app.components.parts import icon_button, when
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.follow_ups import FollowUps, Queued

NEXT = "Queued. Sent in order when the agent has finished."
PAUSED = "Queued. These wait for you, since the last run did not finish."
ASKED = "Queued. These wait until you have answered the agent."
EDITING = "Queued. A message that is open for editing waits until you save or cancel, and so do those behind it."


def queue(running: rx.Var[bool]) -> rx.Component:
    heading = rx.match(Chat.status, ("stopped", "failed", "cut_short", t(PAUSED)), ("waiting", t(ASKED)), t(NEXT))
    return when(
        FollowUps.queued.length() > 0,
        rx.el.section(
            rx.el.p(rx.cond(FollowUps.queued.contains(True, "editing"), t(EDITING), heading), role="status"),
            rx.el.ol(rx.foreach(FollowUps.queued, lambda item, index: _item(item, (index == 0) & ~running))),
            aria_label=t("Queued messages"),
            class_name="queue",
        ),
    )


def suggestions() -> rx.Component:
    def chip(text: rx.Var[str]) -> rx.Component:
        fill = imported("composer.jsx", "compose").partial(text, False)
        return rx.el.button(text, custom_attrs={"onClick": fill}, title=text)

    return when(
        FollowUps.expects_suggestions & (FollowUps.queued.length() == 0),
        rx.el.div(
            rx.foreach(FollowUps.suggestions, chip), role="group", aria_label=t("Suggestions"), class_name="suggestions"
        ),
    )


def _item(item: ObjectVar[Queued], may_go: rx.Var[bool]) -> rx.Component:
    waits = may_go & ((Chat.status != "succeeded") | (item.problem != ""))
    shown = rx.fragment(
        rx.el.div(
            rx.el.span(item.text, class_name="queued-text"),
            when(item.files, rx.el.small(item.files)),
            when(item.problem, rx.el.small(t(item.problem), role="alert")),
        ),
        when(waits, rx.el.button(t("Send now"), class_name="button", on_click=FollowUps.send_now(item.id))),
        icon_button("pencil", "Edit queued message", on_click=FollowUps.edit(item.id, True)),
        icon_button("close", "Remove queued message", on_click=FollowUps.remove(item.id)),
    )
    return rx.el.li(rx.cond(item.editing, _editor(item), shown), key=item.id)


def _editor(item: ObjectVar[Queued]) -> rx.Component:
    return KeptForm.create(
        rx.el.textarea(
            name="text",
            default_value=item.text,
            aria_label=t("Queued message"),
            class_name="field",
            data_enter_sends="",
        ),
        rx.el.button(t("Cancel"), type="reset", class_name="button", on_click=FollowUps.edit(item.id, False)),
        rx.el.button(t("Save"), class_name="button primary"),
        thread=Chat.thread,
        name=item.id,
        on_send=lambda ticket, entries: FollowUps.save(item.id, ticket, entries),
        **awaiting_reply(),
    )
