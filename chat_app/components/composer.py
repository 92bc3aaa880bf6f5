"""The box where the user writes."""

import dataclasses
from typing import Any

import reflex as rx
from reflex.event import no_args_event_spec, passthrough_event_spec

from chat_app.components.follow_ups import queue, suggestions
from chat_app.components.js import address, module
from chat_app.components.parts import TRANSCRIPT, icon_button, supported, when, word_for
from chat_app.components.pickers import pickers
from chat_app.components.text import t
from chat_app.components.todos import todos
from chat_app.render.rows import UserRow
from chat_app.state.access import Access
from chat_app.state.chat import Chat
from chat_app.state.commands import COMPACT, Commands
from chat_app.state.composer import Composer
from chat_app.state.options import Options
from chat_app.state.outbox import Outbox

PENDING_ROW = UserRow("u:", "user", "user", text="", files=(), at=0, editable=False)
RUNNING = (Chat.status == "running") | (Chat.status == "stopping")
PAUSE_HINTS = {
    "reply": "What you send here answers the agent's question.",
    "replies": "The agent has several questions. Answer them on the card.",
    "approval": "The agent waits for your decision on the card. Typing here approves nothing.",
    "continue": "The agent has paused. Press Continue on the card.",
}


class ComposerForm(rx.Component):
    library, tag = module("composer.jsx"), "ComposerForm"
    list: rx.Var[str]
    pending_row: rx.Var[Any]
    busy: rx.Var[bool]
    pause: rx.Var[Any]
    refusal: rx.Var[str]
    limit: rx.Var[int]
    takes_files: rx.Var[bool]
    words: rx.Var[Any]
    receipts: rx.Var[Any]
    on_send: rx.EventHandler[passthrough_event_spec(dict[str, Any])]


class Completion(rx.Component):
    library, tag = module("listbox.jsx"), "Completion"
    commands: rx.Var[Any]
    skills: rx.Var[Any]
    label: rx.Var[str]
    on_open: rx.EventHandler[no_args_event_spec]


def composer() -> rx.Component:
    takes_reply = Chat.awaited == "reply"
    hint = word_for(Chat.awaited, PAUSE_HINTS)
    idle = rx.cond(takes_reply, t("Answer the agent"), t("Message the agent"))
    field = rx.el.textarea(
        custom_attrs={"id": "composer"},
        rows=1,
        placeholder=rx.cond(RUNNING, t("Queue a follow-up"), idle),
        aria_label=t("Message"),
        enter_key_hint="send",
    )
    attach = icon_button("clip", "Attach files", data_attach="")
    return rx.el.div(
        suggestions(),
        todos(),
        queue(RUNNING),
        ComposerForm.create(
            _completion(),
            field,
            rx.el.div(when(supported("uploads"), attach), pickers(), _buttons(), class_name="composer-bar"),
            list=TRANSCRIPT,
            pending_row=dataclasses.asdict(PENDING_ROW),
            busy=Chat.status == "running",
            pause={"thread": Chat.thread, "id": Chat.pause, "takesReply": takes_reply, "hint": hint},
            # Until the backend has answered once, the server takes no events, and so gives no receipt.
            refusal=rx.cond(Chat.phase == "", t(Access.problem), ""),
            limit=Options.max_message_bytes,
            takes_files=supported("uploads"),
            words=_words(),
            receipts=address(Outbox, "receipt"),
            on_send=Outbox.deliver,
            class_name="composer",
        ),
        class_name="dock",
    )


def _words() -> dict[str, rx.Var[str]]:
    """The browser fills in the placeholders that get no value here."""
    return {
        "tooLong": t(
            "This message is over the limit of {limit} KB. Shorten it, or attach it as a file.",
            limit=Options.max_message_bytes // 1000,
        ),
        "fileTooLarge": t("{name} was not attached: the limit for one file is {limit}."),
        "tooManyFiles": t("{name} was not attached: a message takes at most {limit} files."),
        "filesTooLarge": t("{name} was not attached: the limit for the files of one message is {limit}."),
        "folder": t("{name} was not attached: it is a folder, or cannot be read."),
        "failed": t("{name} is not uploaded. Retry it, or remove it."),
        "uploading": t("Uploading {name}"),
        "retry": t("Retry {name}"),
        "remove": t("Remove {name}"),
        "broke": t("The connection broke."),
        "willSend": t("The message goes as soon as its files are uploaded."),
        "skip": t("Skip, and send as a new message"),
        "notSent": t("This was not sent, since it would skip what the agent asks."),
        "attachments": t("Attachments"),
    }


def _completion() -> rx.Component:
    compact = {"name": COMPACT, "description": t("Summarize the earlier messages to free up the agent's context")}
    return Completion.create(
        commands=rx.cond(supported("compaction") & (Chat.thread != ""), [compact], []),
        skills=Commands.skills,
        label=t("Skills and commands"),
        on_open=Commands.load,
    )


def _buttons() -> rx.Component:
    starting = (Composer.sending_to != "") & ((Composer.sending_to == Chat.thread) | (Chat.thread == ""))
    stop = icon_button("stop", "Stop", class_name="icon-button primary stop", on_click=Composer.stop)
    return rx.el.div(
        when(RUNNING | starting, stop),
        icon_button("up", "Send", class_name="icon-button primary send", type="submit"),
        class_name="composer-buttons",
    )
