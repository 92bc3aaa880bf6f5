import pytest

from chat_app.render.sheet import MAX_ROWS, read_sheet, sheet_html
from chat_app.render.text_files import decoded, written_like
from chat_app.runs.panel.choice import MAX_THREADS, Choice, recalled, remembering

TABLE = [["port", "depth", "note"], ["Brest", "4,5", "calm; 水"], ["Cork", "3,0", ""]]
COMMAS = 'port,depth,note\nBrest,"4,5",calm; 水\nCork,"3,0",\n'
SEMICOLONS = 'port;depth;note\nBrest;4,5;"calm; 水"\nCork;3,0;\n'


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (COMMAS, []),
        ("\ufeff" + COMMAS.replace("\n", "\r\n"), []),
        (COMMAS.replace("\n", "\r"), []),
        (SEMICOLONS, []),
        ("sep=;\n" + SEMICOLONS, []),
        ("port\tdepth\tnote\nBrest\t4,5\tcalm; 水\nCork\t3,0\t\n", []),
        ("Depths\n" + COMMAS, ["Depths"]),
        ("Depths;;\n;;\n" + SEMICOLONS + ";;\n", ["Depths"]),
        ("Depths, 2026\n\n" + COMMAS, ["Depths, 2026"]),
        ("Depths, 2026\n" + COMMAS, ["Depths, 2026"]),
        (COMMAS.replace("水", "水,").replace('0",', '0",,'), []),
        ("\n" + COMMAS.replace("\n", ",\n\n"), []),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, titles):
    sheet = read_sheet(decoded(text.encode()))
    assert (sheet.titles, [sheet.header, *sheet.rows], sheet.cut) == (titles, TABLE, False)


@pytest.mark.parametrize(
    "table",
    [
        [["name"], ["Smith; Jo"], ["Li"], ["Ito"]],
        [["", "depth"], ["0", "4"]],
        [["port", "depth"]],
    ],
)
def test_narrow_tables_keep_their_header(table):
    sheet = read_sheet("\n".join(map(",".join, table)))
    assert [sheet.header, *sheet.rows] == table


def test_a_long_table_is_cut_and_says_so():
    sheet = read_sheet("a,b\n" + "1,2\n" * (MAX_ROWS + 1))
    assert (len(sheet.rows), sheet.cut) == (MAX_ROWS, True)
    assert not read_sheet("a,b\n" + "1,2\n" * MAX_ROWS).cut


def test_cells_and_titles_stay_text():
    assert "<b>" not in sheet_html(read_sheet("<b>\n\n<b>,b\n<b>,2\n"))


def test_only_utf8_text_decodes_and_a_character_split_by_the_cut_is_dropped():
    assert decoded("潮水".encode()[:-1], is_whole=False) == "潮"
    assert [decoded("café".encode(each)) for each in ("cp1252", "utf-16", "utf-16-le")] == [None] * 3


@pytest.mark.parametrize(
    ("original", "edited", "saved"),
    [
        ("\ufeffa\r\nb\r\n", "a\nnew\nb\n", "\ufeffa\r\nnew\r\nb\r\n"),
        ("a\r\n\nb\r\n\r\nc", "a\n\nB\n\nc", "a\r\n\nB\r\n\r\nc"),
        ("a", "a\nb", "a\nb"),
    ],
)
def test_saving_keeps_the_bom_and_line_ends(original, edited, saved):
    assert written_like(original, edited) == saved


@pytest.mark.parametrize("memory", ["", "{", "[]", '{"t": {"open": "yes"}}', "[" * 5000, "\ud800"])
def test_corrupt_storage_is_ignored(memory):
    assert recalled(memory, "t") == Choice()


def test_the_latest_threads_are_remembered():
    memory = ""
    for number in range(MAX_THREADS + 1):
        memory = remembering(memory, str(number), Choice(path=f"/{number}"))
    assert [recalled(memory, key).path for key in "012"] == ["", "/1", "/2"]
