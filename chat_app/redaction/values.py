"""Whether what stands under a secret's name is a secret, and not a reference, a description or code."""

import keyword
import re

from chat_app.redaction.names import Kind, is_secret_name

# A value is judged by this much of its start.
JUDGED_CHARS = 256

_PLACEHOLDER = re.compile(
    r"\$?\{\{[^{}]*\}\}|[$#]\{[A-Za-z_][^{}]*\}|\{[a-z_][\w.\[\]()!:]*\}|\{\}|\$\([a-z][^()]*\)?|%\(\w+\)s|%[sr]\b"
    r"|^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d)$|^%[A-Z_]+%$|<[A-Za-z_ -]+>"
)
# Where the secret is kept: a command that prints it, or an environment variable.
_SUBSTITUTION = re.compile(r"\$\([a-z][\w-]+[ )]")
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_NOTHING = re.compile(
    r"(?i:none|null|nil|undefined|true|false|yes|no|on|off|required|optional|read|write|string)|\W{0,2}|[*.•…-]+,?"
)
_NUMBER = re.compile(
    r"[-+]?(?:\d{1,2}|\d*\.\d+(?:e-?\d+)?|\de-?\d+)|[\^~<>=v]{0,2}\d{1,3}\.\d{1,3}\.\d{1,3}"
)  # or a version
# Short numbers, words in one case or capitalized, separators, and other scripts.
_PLAIN = re.compile(
    r"(?:(?<![^\W_])(?:v?\d{1,7}|0x[\dA-Fa-f]{1,8}|[A-Z][a-z]?)(?![^\W_])|[a-z]++|[A-Z][a-z]{2,}+|[A-Z]{2,}+"
    r"|[\s_./:,()~-]|[^\0-~])*+"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+%]{20}[\w+/=%-]*|(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/]{30,}=+")
_HEADER = re.compile(r"(?i:basic|bearer|digest|token|negotiate|ntlm|api-?key|bot|oauth|aws4\S+) \S+$|.*?\w=\S")
_SENTENCE_WORD = re.compile(
    r"\b(?:the|an?|of|to|for|if|is|are|be|was|not|or|in|with|from|when|your|used?|must|optional|required)\b", re.I
)

_KEYWORD = re.compile(
    "|".join(word for word in keyword.kwlist if word != "pass")
    + "|new|typeof|function|this|self|[sS]tr(?:ing)?|bytes|int|bool(?:ean)?|number|[aA]ny|unknown|object|dict|list"
    + "|SecretStr|SecretBytes"
)
_NAME = r"[&*!@$]{0,2}_*+(?:[a-z]{2}|[a-z](?![^\W_])|[A-Z]{2}|[A-Z][a-z]{2})\w*+"
_PATH = re.compile(rf"{_NAME}(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*+)*+")
_TYPE = re.compile(r"_?(?:[A-Z]{1,5}[a-z]{2,}\d?){0,4}(?:Token|Key|Auth|Credential|Cookie)s?(?:[A-Z][a-z]*){0,3}")
# After a name: the arguments of a call, an index, or the parameters of a type.
_BRACKETS = re.compile(r"[(\[](?:.*[)\]](?!\w)|.*[(\[{,]$|$|[\"'].*)|<[A-Za-z].*>(?!\w)")
_OPERATOR = re.compile(r" +(?:[-+*/%|&?=<>]|[|&?=!]{2,3}|or|and|if|as|for|is|in)(?: |$)")
# A list, an object, a YAML tag, markup or a comment.
_LITERAL = re.compile(
    r"[(\[{](?:$|\s|[\"'(\[{].*[\s\"']|[a-z_]{2,}[(.]|[\w.]*[)\]}][,;)]*(?:\s|$)|\S+ .*[)\]}])"
    r"|![A-Za-z]+ |<[A-Za-z]+[ >].*>$|#\s|//\s"
)


def is_secret(kind: Kind, value: str) -> bool:
    value = value[:JUDGED_CHARS].strip()
    if _NOTHING.fullmatch(value) or _NUMBER.fullmatch(value) or _is_reference(value):
        return False
    first = value.split(maxsplit=1)[0]
    match kind:
        case Kind.PASSWORD:
            return True
        case Kind.TOKEN:
            return first == value or not is_plain(first) or not _signs_of_a_sentence(value)
        case Kind.HEADER:
            return bool(_HEADER.match(value)) or (first == value and not is_plain(value))
        case Kind.KEY:
            return not is_plain(first)
        case Kind.RANDOM:
            return bool(_RANDOM.fullmatch(value))


def is_description(words: str) -> bool:
    """As in a docstring or an error message. One sign is not enough, since a passphrase may have it."""
    if " " not in words or not is_plain(words.split(maxsplit=1)[0].strip("`'\"")):
        return False
    return _signs_of_a_sentence(words) >= 3


def is_plain(value: str) -> bool:
    """Words, a name in code or a path, as opposed to something that was generated or made hard to guess."""
    return bool(_PLAIN.fullmatch(value))


def is_expression(line: str) -> bool:
    """Whether the rest of a line can only be read as code: a call, a type, a list or a calculation."""
    path = _PATH.match(line)
    if not path:
        return bool(_LITERAL.match(line))
    if _BRACKETS.match(line, path.end()) and is_plain(re.sub(r"[\d&*!@$?>]", "", path[0])):
        return True
    follows = line[path.end() : path.end() + 1]
    return follows in ("", *" ,;)]}") and bool(_KEYWORD.fullmatch(path[0]) or _OPERATOR.match(line, path.end()))


def is_variable(value: str) -> bool:
    """Whether a value could be a variable. So could a weak password: the caller knows which is likelier."""
    return bool(_PATH.fullmatch(value)) and is_plain(value.lstrip("&*!@$").replace("?.", "."))


def names_a_secret(kind: Kind, value: str) -> bool:
    """Like `settings.api_key` or the type `OAuth2Token`. But somebody's password is `TopSecret`."""
    if "." in value:
        return bool(_PATH.fullmatch(value)) and is_secret_name(value.rpartition(".")[2])
    return kind is not Kind.PASSWORD and bool(_TYPE.fullmatch(value))


def _signs_of_a_sentence(words: str) -> int:
    return len(_SENTENCE_WORD.findall(words)) + words[0].isupper() + words.endswith(".")


def _is_reference(value: str) -> bool:
    if _SUBSTITUTION.match(value) or (_VARIABLE_NAME.fullmatch(value) and is_secret_name(value)):
        return True
    rest, count = _PLACEHOLDER.subn(" ", value)
    return bool(count) and is_plain(rest.replace("=", " "))
