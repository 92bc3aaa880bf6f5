"""Finds the phrases in the source. Every string that reads like words counts, unless it is excused here."""

import ast
import re
from pathlib import Path

import chat_app
from chat_app.local.demo.script import STARTERS

PACKAGE = Path(chat_app.__file__).parent
# Read by whoever runs the server, or by a program. The built-in backend is a backend like any other.
UNTRANSLATED_PATHS = (
    "_frontend/",
    "launch/",
    "local/",
    "storage/migrations/",
    "cli.py",
    "components/icons.py",
    "metrics.py",
    "settings.py",
    "runs/run_file.py",
    "web/guard.py",
    "web/health.py",
    "web/sockets.py",
)
UNTRANSLATED = {
    "Threadfold",
    "English",
    *("Big5", "Windows-1251", "Windows-1252"),
    # Keys
    *("Control+B Meta+B", "Control+, Meta+,"),
    *("Enter", "Esc", "Mod", "Mod ,", "Mod /", "Mod B", "Mod F", "Mod K", "Mod Shift O", "Shift Enter"),
    # Exchanged with backends and models
    *("Returning structured response:", "Task Succeeded. Result: "),
    r"Note: a human reviewer replaced .{0,300}? Executed instead: \S+ with arguments (.+)\.$",
    *("Accept", "Connection", "Cookie", "Error:", "Tool execution requires approval", "You asked: {}\nMy answer: {}"),
    # Answers to requests that no page makes
    *("There is nothing at this address.", "This address can only be read."),
}
WORDS = re.compile(
    r"""(?![A-Z]\w*-?[A-Z][\w-]*$) [A-Z][a-z]    # a capitalized word, but no ClassName or Header-Name
    | (?!PRAGMA|SELECT|SET|WITH) [A-Z]+ [ ] [a-z] # "A file", "JSON is", but no SQL
    | \d+ [ ] [a-z]+ [ ] [a-z]+ $                # "1 more step"
    | \W? \{\w*\} \W? [ ] [A-Za-z]+ [ ] [a-z]     # a sentence that starts with a value
    """,
    re.VERBOSE,
)


def collect():
    """The fixed phrases, and the server's f-strings with `{}` for each value."""
    phrases, patterns = set(STARTERS), set()
    for file in PACKAGE.rglob("*.py"):
        if not file.relative_to(PACKAGE).as_posix().startswith(UNTRANSLATED_PATHS):
            for text, has_values in words_in(ast.parse(file.read_bytes())):
                (patterns if has_values else phrases).add(text)
    return phrases - UNTRANSLATED, patterns - UNTRANSLATED


def words_in(node):
    match node:
        case ast.Expr(ast.Constant()) | ast.Call(ast.Attribute(ast.Name("logger"))):
            return
        case ast.Assign([ast.Tuple([ast.Name("library"), ast.Name("tag")]) | ast.Name("__all__")]):
            return
        case ast.Call(ast.Name("t"), [ast.Constant(str(text))], keywords):
            yield text, False
            children = keywords
        case ast.Constant(str(text)) if WORDS.match(text):
            yield text, False
            return
        case ast.JoinedStr(parts):
            text = "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in parts)
            if WORDS.match(text):
                yield text, True
            children = [part for part in parts if isinstance(part, ast.FormattedValue)]
        case _:
            children = _without_types(node)
    for child in children:
        yield from words_in(child)


def _without_types(node):
    types = (getattr(node, "annotation", None), getattr(node, "returns", None))
    return [child for child in ast.iter_child_nodes(node) if child not in types]
