"""How a turn stands: its notice, and the line that ends it."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.browser import Elapsed
from chat_app.components.controls import Moment, WhenShown, copy_button
from chat_app.components.files import edits_card
from chat_app.components.js import imported
from chat_app.components.parts import icon, icon_button, spent_tokens, supported, when
from chat_app.components.text import quantity, t
from chat_app.render.rows import Edits, FooterRow, NoticeRow
from chat_app.state.inspector import Inspector
from chat_app.state.turns import TurnActions


@rx.memo
def notice_view(row: ObjectVar[NoticeRow]) -> rx.Component:
    go_on = imported("composer.jsx", "compose").partial(t("Continue from where you stopped."), True)
    return rx.el.div(
        icon(rx.cond(row.tone == "plain", "stopped", "alert")),
        rx.el.p(rx.el.strong(t(row.title)), when(row.text, rx.el.span(t(row.text)))),
        when(row.can_continue, rx.el.button(t("Continue"), class_name="button", custom_attrs={"onClick": go_on})),
        when(
            row.retry,
            rx.el.button(t("Retry"), class_name="button", on_click=TurnActions.retry, data_to_composer=""),
        ),
        class_name=f"notice {row.tone}",
    )


@rx.memo
def footer_view(row: ObjectVar[FooterRow]) -> rx.Component:
    going = rx.el.span(
        rx.el.span(class_name="dot"),
        rx.cond(row.status == "stopping", t("Stopping…"), t("Working")),
        when(row.started_at, Elapsed.create(since=row.started_at)),
        class_name="working",
    )
    facts = rx.el.span(
        when(row.started_at, Moment.create(at=row.started_at)),
        when(row.duration, rx.el.span(quantity(row.duration))),
        when(row.tokens, rx.el.span(t("{count} tokens", count=quantity(row.tokens)), class_name="tokens")),
        spent_tokens(row.spent),
        class_name="facts",
    )
    is_going = (row.status == "running") | (row.status == "stopping")
    line = rx.el.div(
        rx.cond(
            is_going,
            rx.fragment(going, _inspect_button(row)),
            rx.fragment(_actions(row), _inspect_button(row), facts),
        ),
        class_name="turn-footer",
        data_status=row.status,
    )
    may_have_edited = row.edits.bool() & row.has_run & supported("changes")
    return rx.fragment(when(may_have_edited, edits_card(run=row.run_id, expected=row.edits.to(Edits))), line)


def _inspect_button(row: ObjectVar[FooterRow]) -> rx.Component:
    return icon_button("timeline", "Inspect this run", on_click=Inspector.open(row.run_id))


def _actions(row: ObjectVar[FooterRow]) -> rx.Component:
    answered = row.has_answer & (row.status == "succeeded")
    regenerate = icon_button(
        "again", "Regenerate", on_click=TurnActions.retry, data_to_composer="", data_command="regenerate"
    )
    branch = icon_button(
        "branch", "Branch into a new chat", on_click=TurnActions.branch(row.turn), disabled=TurnActions.branching
    )
    return rx.fragment(
        when(
            row.has_answer,
            copy_button(
                "Copy answer",
                on_copy=TurnActions.copy_answer(row.turn),
                data_command=rx.cond(row.last, "copy-answer", None),
            ),
        ),
        when(answered & row.has_run & supported("feedback"), _thumbs(run=row.run_id)),
        when(answered & row.last, regenerate),
        when(answered & supported("branches"), branch),
    )


@rx.memo
def _thumbs(run: rx.Var[str]) -> rx.Component:
    def thumb(symbol: str, label: str, rating: int) -> rx.Component:
        given = TurnActions.ratings[run] == rating
        return icon_button(symbol, label, aria_pressed=given, on_click=TurnActions.rate(run, rx.cond(given, 0, rating)))

    return rx.fragment(
        thumb("good", "Good answer", 1),
        thumb("bad", "Bad answer", -1),
        WhenShown.create(subject=run, on_shown=TurnActions.load_rating(run)),
    )
