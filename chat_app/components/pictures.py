"""The images that a message carries inside it."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.text import t
from chat_app.render.transcript.pictures import PicturesRow


def _picture(url: rx.Var[str]) -> rx.Component:
    return rx.cond(
        url, rx.el.img(src=url, alt=t("An image in the message")), rx.el.p(t("This image is too large to show."))
    )


@rx.memo
def pictures_view(row: ObjectVar[PicturesRow]) -> rx.Component:
    return rx.el.div(rx.foreach(row.urls, _picture), class_name="pictures", data_from_user=row.from_user)
