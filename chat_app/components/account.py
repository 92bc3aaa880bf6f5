"""The account menu, and the watch on the login."""

import reflex as rx

from chat_app.components.js import module
from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.state.access import Access
from chat_app.state.account import Account
from chat_app.state.chat import Chat


class LoginWatch(rx.Component):
    library, tag = module("account.jsx"), "LoginWatch"
    other_user: rx.Var[str]


class PasswordLink(rx.Component):
    library, tag = module("account.jsx"), "PasswordLink"


class SignOutForm(rx.Component):
    library, tag = module("account.jsx"), "SignOutForm"


def sign_in_gate() -> rx.Component:
    waiting = rx.el.p(icon("alert"), rx.el.span(t(Access.problem), " ", t("Trying again…")), class_name="banner")
    return rx.el.div(
        when((Access.problem != "") & (Chat.phase == ""), waiting),
        LoginWatch.create(other_user=Access.other_user, class_name="banner"),
        role="status",
        class_name="banners access-banners",
    )


def account_menu() -> rx.Component:
    who = (icon("user"), rx.el.span(Account.name, class_name="account-name", title=Account.name))
    menu = rx.el.details(rx.el.summary(*who, icon("chevron"), class_name="side-item"), *_actions("side-item"))
    shown = rx.cond(Account.can_sign_out, menu, rx.el.div(*who, class_name="side-item"))
    return when(Account.name, rx.el.div(shown, class_name="account"))


def account_settings() -> rx.Component:
    who = rx.el.p(t("Signed in as {name}", name=Account.name))
    return when(Account.name, rx.el.div(who, *_actions("button"), class_name="account-settings"))


def _actions(look: str) -> list[rx.Component]:
    sign_out = rx.el.button(icon("sign-out"), t("Sign out"), class_name=look)
    return [
        when(Account.has_password, PasswordLink.create(icon("key"), t("Change password"), class_name=look)),
        when(Account.can_sign_out, SignOutForm.create(sign_out)),
    ]
