"""The run inspector's dialog: the replayed transcript, the timeline, the event list and the scrubber."""

import reflex as rx
from reflex.event import no_args_event_spec, passthrough_event_spec
from reflex.vars import ObjectVar

from chat_app.components.browser import RowList
from chat_app.components.js import module
from chat_app.components.parts import STATUS_WORDS, icon, icon_button, when, word_for
from chat_app.components.text import quantity, t
from chat_app.components.transcript import row_view
from chat_app.render.replay.event_list import EventLine
from chat_app.render.replay.timeline import Bar
from chat_app.state.inspector import MAX_FILTER_CHARS, Inspector

REPLAY, TIMELINE = "replay", "timeline"  # the names of the browser's stores

GROUPS = {
    "all": "All events",
    "steps": "Without chunks",
    "tools": "Tool calls",
    "subtasks": "Subtasks",
    "problems": "Problems",
}


class ReplayDialog(rx.Component):
    library, tag = module("replay.jsx"), "ReplayDialog"
    label: rx.Var[str]
    permanent: rx.Var[bool]
    on_close: rx.EventHandler[no_args_event_spec]


class Scrubber(rx.Component):
    library, tag = module("replay.jsx"), "Scrubber"
    position: rx.Var[int]
    total: rx.Var[int]
    label: rx.Var[str]
    value_text: rx.Var[str]
    on_seek: rx.EventHandler[passthrough_event_spec(int)]
    on_play: rx.EventHandler[no_args_event_spec]


class LookOnly(rx.Component):
    library, tag = module("replay.jsx"), "LookOnly"


class ShowsCurrent(rx.Component):
    library, tag = module("replay.jsx"), "ShowsCurrent"
    current: rx.Var[str]


@rx.memo
def replay_dialog() -> rx.Component:
    waiting = rx.el.p(
        rx.cond(Inspector.phase == "failed", t(Inspector.problem), t("Reading the run…")),
        class_name="inspector-empty",
        role="status",
    )
    # They stay through a reconnection, with what was picked and typed in them.
    has_panes = (Inspector.phase == "ready") | ((Inspector.place != "") & (Inspector.phase != "failed"))
    return ReplayDialog.create(
        _head(),
        rx.cond(has_panes, rx.fragment(_cut_notice(), _panes(), _scrubber()), waiting),
        label=t("Run inspector"),
        permanent=Inspector.file_name != "",
        on_close=Inspector.close,
    )


def _head() -> rx.Component:
    facts, ready = Inspector.facts, Inspector.phase == "ready"
    figures = (("First token", facts.first_token), ("Duration", facts.duration), ("Tokens", facts.tokens))
    export = rx.el.elements.a(t("Export"), href=Inspector.export_url, download="", class_name="button")
    return rx.el.div(
        rx.el.h2(rx.cond(Inspector.file_name, Inspector.file_name, t("Run inspector"))),
        rx.el.dl(*(when(value, rx.el.div(rx.el.dt(t(name)), rx.el.dd(quantity(value)))) for name, value in figures)),
        when(Inspector.export_url, when(ready, export), icon_button("close", "Close", data_close="")),
        class_name="inspector-head",
    )


def _cut_notice() -> rx.Component:
    words = t(
        "This file is cut off. It plays up to event {last} of {all}.", last=Inspector.total, all=Inspector.cut_from
    )
    return when(Inspector.cut_from, rx.el.div(icon("alert"), rx.el.p(words), class_name="notice warning"))


def _panes() -> rx.Component:
    transcript = RowList.create(
        name=REPLAY, view=row_view, label=t("Replayed conversation"), follow=True, class_name="transcript"
    )
    return rx.el.div(
        LookOnly.create(transcript),
        rx.el.div(
            rx.el.div(_tab("timeline", "Timeline"), _tab("events", "Events"), class_name="inspector-tabs"),
            _timeline(),
            _events(),
            class_name="inspector-side",
        ),
        class_name="inspector-panes",
    )


def _tab(name: str, label: str) -> rx.Component:
    choice = rx.el.input(type="radio", name="inspector-tab", id=f"inspector-{name}", default_checked=name == "timeline")
    return rx.el.label(choice, t(label))


def _timeline() -> rx.Component:
    return rx.el.div(
        rx.el.div(
            rx.el.span(quantity("0s")),
            rx.el.span(quantity(Inspector.facts.duration)),
            class_name="axis",
            aria_hidden="true",
        ),
        RowList.create(name=TIMELINE, view=bar_view, label=t("Timeline"), follow=False, class_name="lanes"),
        class_name="timeline",
        custom_attrs={"style": {"--span": Inspector.span, "--now": Inspector.now}},
    )


@rx.memo
def bar_view(row: ObjectVar[Bar]) -> rx.Component:
    return rx.el.button(
        rx.el.span(t(row.label), " ", rx.el.small(row.target), class_name="lane-label", title=row.target),
        rx.el.span(rx.el.span(class_name="lane-bar"), class_name="lane-track"),
        rx.el.span(quantity(row.duration), class_name="lane-time"),
        rx.el.span(word_for(row.status, STATUS_WORDS), class_name="visually-hidden"),
        class_name="lane",
        data_kind=row.kind,
        data_status=row.status,
        custom_attrs={"style": {"--start": row.start, "--wait": row.wait, "--length": row.seconds}},
        on_click=Inspector.seek(row.position),
    )


def _events() -> rx.Component:
    page = Inspector.events
    number, pages = page.number.to(int), page.pages.to(int)
    return rx.el.div(
        rx.el.div(
            rx.el.input(
                type="search",
                placeholder=t("Filter events"),
                aria_label=t("Filter events"),
                max_length=MAX_FILTER_CHARS,
                class_name="field",
                on_change=Inspector.filter_events.debounce(150),
            ),
            rx.el.select(
                *(rx.el.option(t(label), value=name) for name, label in GROUPS.items()),
                aria_label=t("Kind of event"),
                class_name="field",
                on_change=Inspector.pick_group,
            ),
            class_name="event-tools",
        ),
        ShowsCurrent.create(rx.foreach(page.lines, _event), current=f"{number} {Inspector.position}"),
        rx.el.div(
            rx.el.span(t("Events: {count}", count=page.matches)),
            _pager("left", "Previous page", number - 1, number <= 1),
            rx.el.span(t("Page {number} of {count}", number=number, count=pages)),
            _pager("chevron", "Next page", number + 1, number >= pages),
            class_name="event-pages",
        ),
        class_name="events",
    )


def _pager(name: str, label: str, number: object, at_end: object) -> rx.Component:
    return icon_button(name, label, aria_disabled=at_end, on_click=Inspector.turn_page(number))


def _event(line: ObjectVar[EventLine]) -> rx.Component:
    is_open, payload = line.position == Inspector.payload_of, Inspector.payload
    return rx.el.li(
        rx.el.button(
            rx.el.small(line.position),
            rx.el.small(quantity(line.time)),
            rx.el.code(line.kind),
            rx.el.span(line.text),
            aria_current=line.position == Inspector.position,
            aria_expanded=is_open,
            on_click=Inspector.pick_event(line.position),
        ),
        when(
            is_open,
            rx.el.pre(payload.text, tab_index=0),
            when(payload.cut, rx.el.small(t("Only the start is shown."))),
        ),
        key=line.position,
    )


def _scrubber() -> rx.Component:
    place = t("Event {number} of {count}", number=Inspector.position, count=Inspector.total)
    action = rx.cond(Inspector.playing, t("Pause"), t("Play"))
    return Scrubber.create(
        icon_button("left", "Previous event", data_step="-1"),
        rx.el.button(
            icon(rx.cond(Inspector.playing, "pause", "play")),
            aria_label=action,
            title=action,
            class_name="icon-button primary",
            on_click=Inspector.play_or_pause,
        ),
        icon_button("chevron", "Next event", data_step="1"),
        rx.el.span(rx.el.span(place), rx.el.span(quantity(Inspector.time)), class_name="facts"),
        rx.el.select(
            *(rx.el.option(f"{speed}×", value=str(speed)) for speed in (1, 4, 16)),
            aria_label=t("Speed"),
            class_name="field",
            on_change=Inspector.pick_speed,
        ),
        position=Inspector.position,
        total=Inspector.total,
        label=t("Position in the run"),
        value_text=place,
        on_seek=Inspector.seek,
        on_play=Inspector.play_or_pause,
    )
