"""The images that a message carries inside it."""

from dataclasses import dataclass

from chat_app.fold.messages import Message, Prompt
from chat_app.render.rows import Row


@dataclass(frozen=True)
class PicturesRow(Row):
    urls: tuple[str, ...]  # empty for one that is too large
    from_user: bool


def picture_rows(message: Message) -> list[Row]:
    if not message.pictures:
        return []
    return [PicturesRow(f"p:{message.id}", "pictures", "files", message.pictures, isinstance(message, Prompt))]
