"""What components/js/store.js does with the server's patches, in Python."""

import json

import msgspec

from tests.support.stack import new_window


def apply(rows, ops):
    for name, index, *rest in json.loads(json.dumps(ops)):
        if name == "i":
            rows[index:index] = rest[0]
        elif name == "d":
            del rows[index : index + rest[0]]
        else:
            (*parents, last), *how = rest
            holder = rows[index]
            for step in parents:
                holder = holder[step]
            if isinstance(holder, list) and last == len(holder):
                holder.append(None)
            holder[last] = how[0] if name == "s" else _spliced(holder[last], *how)


def _spliced(text, head, tail, between):
    units = text.encode("utf-16-le")
    return (units[: 2 * head] + between.encode("utf-16-le") + units[len(units) - 2 * tail :]).decode("utf-16-le")


class Mirror:
    """A screen, and the rows of a browser that has applied all its patches."""

    def __init__(self):
        self.window = new_window()
        self.rows = []

    def follow(self, turns):
        apply(self.rows, self.window.update(turns))
        assert self.rows == json.loads(msgspec.json.encode(self.window.rows))
        assert len({row["key"] for row in self.rows}) == len(self.rows), "two rows share a key"
