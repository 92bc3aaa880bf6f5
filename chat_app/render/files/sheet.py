"""CSV, as people and spreadsheets save it, read into a table."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from html import escape
from itertools import islice

# Commas come last, since a file that uses another delimiter often has them in its numbers.
DELIMITERS = "\t;|,"
SAMPLE_ROWS = 50
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 1000, 200, 10_000
_HINT = re.compile(r'\A"?sep=(.)"?\n', re.IGNORECASE)  # Excel's
_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\d[\d.,' \u00a0]*[%)€]?")

Cells = list[str]


@dataclass(frozen=True)
class Sheet:
    titles: list[str]
    header: Cells
    rows: list[Cells]
    cut: bool


def read_sheet(text: str) -> Sheet | None:
    """None if the text cannot be read as a table."""
    hint = _HINT.match(text)
    text = text[hint.end() :] if hint else text
    try:
        delimiter = hint[1] if hint else max(DELIMITERS, key=lambda each: _shape(text, each)[0])
        width = _shape(text, delimiter)[1]
        records = _records(text, delimiter, MAX_ROWS + SAMPLE_ROWS)
    except (csv.Error, ValueError):
        return None
    start = next((index for index, row in enumerate(records[:SAMPLE_ROWS]) if _is_header(records, index, width)), 0)
    rows = [row for row in records[start:] if any(row)]
    if not rows:
        return None
    columns = max(index + 1 for row in rows for index, cell in enumerate(row) if cell)
    kept = min(columns, MAX_COLUMNS)
    header, *body = [(row + [""] * kept)[:kept] for row in rows[: 1 + min(MAX_ROWS, MAX_CELLS // kept)]]
    titles = [f"{delimiter} ".join(filter(None, row)) for row in records[:start] if any(row)]
    cut = len(body) + 1 < len(rows) or kept < columns or len(records) == MAX_ROWS + SAMPLE_ROWS
    return Sheet(titles, header, body, cut)


def sheet_html(sheet: Sheet) -> str:
    numeric = [
        all(_NUMBER.fullmatch(row[index]) for row in sheet.rows if row[index]) for index in range(len(sheet.header))
    ]

    def line(tag: str, cells: Cells) -> str:
        opening = [f'<{tag} class="number">' if is_number else f"<{tag}>" for is_number in numeric]
        return (
            f"<tr>{''.join(f'{start}{escape(cell)}</{tag}>' for start, cell in zip(opening, cells, strict=True))}</tr>"
        )

    caption = f"<caption>{'<br>'.join(map(escape, sheet.titles))}</caption>" if sheet.titles else ""
    body = "".join(line("td", row) for row in sheet.rows)
    return f'<table class="sheet">{caption}<thead>{line("th", sheet.header)}</thead><tbody>{body}</tbody></table>'


def _records(text: str, delimiter: str, limit: int) -> list[Cells]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in islice(reader, limit)]


def _shape(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows agree on a width above one, and that width."""
    try:
        widths = Counter(len(row) for row in _records(text, delimiter, SAMPLE_ROWS) if any(row))
    except csv.Error:
        return 0, 1
    count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))
    # A list of one column may have a delimiter in a value or two.
    return (count, width) if count > 1 or count >= widths[1] else (0, 1)


def _is_header(records: list[Cells], index: int, width: int) -> bool:
    """Above the header may stand empty rows, lone cells, and short rows."""
    row, below = records[index], next(iter(records[index + 1 : index + 2]), [])
    if width == 1 or not any(row[1:]):
        return width == 1 and any(row)
    # A short row is the header after all if data follows it: numbers, or a row that only has more delimiters.
    is_data = any(map(_NUMBER.fullmatch, below)) or (len(below) == width and any(below) and not any(below[len(row) :]))
    return len(row) >= width or is_data
