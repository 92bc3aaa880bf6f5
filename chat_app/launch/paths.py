from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
# The checkout, or site-packages once installed.
ROOT = PACKAGE.parent
BUILT_FRONTEND = PACKAGE / "_frontend"
