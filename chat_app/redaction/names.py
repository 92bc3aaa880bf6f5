"""Which names stand for a secret, and for what kind."""

import re
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    PASSWORD = auto()  # any text, spaces included
    TOKEN = auto()  # any text but a label or a sentence
    HEADER = auto()  # a scheme and its credential, or a list of cookies
    KEY = auto()  # anything but plain words, since the name also has harmless uses
    RANDOM = auto()  # only a long random string, since the name is mostly harmless


# Every secret's name holds one of these.
HINT = r"pass|pw|secret|token|key|auth|cookie|credential|creds|salt|sig|_pat\b"
MAX_NAME_CHARS = 80

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# A secret's name may go on with one of these, as in SECRET_KEY_BASE or DB_PASSWORD_PROD.
_SUFFIX = re.compile(
    "b|base|value|val|data|hex|str|string|plain|plaintext|raw|hash|enc|encrypted|confirm|confirmation|v|old|new"
    "|prod|production|staging|dev|test|live|local|default|primary|secondary|backup"
)
# Matched against the name's last two words, joined. The first that fits decides.
_KINDS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        # Yes or no, a price or a count.
        (
            None,
            r"^(?:is|has|did|can|should|use|uses|show|hide|need|needs|require|requires|allow|ask|no|per|max|min|num) ",
        ),
        # A word of a text, and a place in a list.
        (None, r"^(?:[be]os|pad|unk|sep|cls|mask|stop|special|design|next|prev|last|first|start|end) token$"),
        (None, r"^(?:page|continuation|pagination|cancel|cancellation|idempotency) token$"),
        (None, r"^(?:public|pub|publishable|site|host|primary|foreign|partition|sort|cache|idempotency) keys?$"),
        (None, r"^(?:first|second|third|last|next|one|two|single|multi|low|high|band|render|proxy|\w*cgi|uwsgi) pass$"),
        # The start of an error message.
        (Kind.KEY, r"^(?:invalid|incorrect|wrong|bad|missing|weak|unexpected|unknown|enter) (?:password|token)$"),
        (
            Kind.PASSWORD,
            r"pass(?:words?|wd|phrase|code)$|secret$|secret ?key$|\w pass$|\b(?:ssh|db|store|require)pass$",
        ),
        (Kind.PASSWORD, r"^(?!old)\w+ pwd?$"),
        (Kind.TOKEN, r"token$|(?:api|access|private|signing|encryption|master|account|subscription) ?keys?$"),
        (Kind.HEADER, r"authorization$|cookie$"),
        (Kind.KEY, r"credentials?$|\b(?:creds|pass|pwd?|auth|salt)$"),
        (Kind.RANDOM, r"key$|\b(?:sig|signature)$|\w pat$"),
    ]
]


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and _SUFFIX.fullmatch(words[-1]):
        words.pop()
    ending = " ".join(words[-2:])
    kind = next((kind for kind, pattern in _KINDS if pattern.search(ending)), None)
    # In code, `row_key` is an index. As an environment variable, STRIPE_KEY is a credential.
    return Kind.KEY if kind is Kind.RANDOM and ending.endswith(" key") and name.isupper() else kind


def is_secret_name(name: str) -> bool:
    """Whether a value under this name may be a secret as a whole."""
    return kind_of(name[-MAX_NAME_CHARS:]) is not None
