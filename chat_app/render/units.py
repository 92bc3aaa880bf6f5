"""Quantities as people read them."""

from chat_app.fold.messages import Usage
from chat_app.render.rows import Spent


def spent(usage: Usage) -> Spent | None:
    return Spent(count(usage.input), count(usage.output)) if usage.total else None


def count(number: int) -> str:
    if number >= 999_950:
        return f"{number / 1_000_000:.1f}M"
    return f"{number / 1000:.1f}K" if number >= 10_000 else f"{number:,}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(max(0, int(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60}m"
    return f"{minutes}m {rest}s" if minutes else f"{rest}s" if rest else "<1s"


def size(count: int) -> str:
    for unit, scale in (("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)):
        if count >= scale:
            return f"{count / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count} B"
