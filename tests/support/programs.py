"""Programs that some tests need and pip cannot install."""

import os

import pytest


def required(found, what):
    """Returns `found`. Without it the test is skipped, but never in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"This test needs {what}.")
    return found
