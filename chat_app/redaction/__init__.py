"""Masks secrets in tool arguments, tool results and errors. docs/data.md lists what is covered."""

from chat_app.redaction.match import MASK
from chat_app.redaction.names import is_secret_name
from chat_app.redaction.redactor import HOLD, MAX_DEPTH, Redactor
from chat_app.redaction.tokens import load_token_rules

__all__ = ["HOLD", "MASK", "MAX_DEPTH", "Redactor", "is_secret_name", "load_token_rules"]
