"""A failure's message as people read it."""

import re

# A provider's SDK ends its message with the body of the reply, printed as a Python dict.
_BODY = re.compile(r"""\{['"].{0,200}?['"]message['"]: (?:'((?:[^'\\]|\\.)+)'|"((?:[^"\\]|\\.)+)").*""", re.DOTALL)
MAX_REASON_CHARS = 1000


def readable(message: str) -> str:
    return _BODY.sub(lambda body: (body[1] or body[2]).replace("\\'", "'"), message[:MAX_REASON_CHARS], count=1)
