import gzip
import random

import pytest

from chat_app.render.files.sheet import MAX_ROWS, read_sheet, sheet_html
from chat_app.render.files.text_files import decoded, written_like
from chat_app.views.panel.choice import MAX_THREADS, Choice, recalled, remembering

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
    sheet = read_sheet(decoded(text.encode()).text)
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


SAVED = [
    ("Name;Ort;Preis\nMüller;Köln;4,50 €\nWeiß;Düsseldorf;3,00 €\n", "cp1252", "Windows-1252"),
    ("produit;prix\ncrème brûlée;4,5\nœuf à la coque;3\n", "cp1252", "Windows-1252"),
    ("nome,cidade\nJoão,São Paulo\nConceição,Brasília\n", "cp1252", "Windows-1252"),
    ("name,note\nAnn,It’s 20°C\nBob,£4\n", "cp1252", "Windows-1252"),
    ("Имя;Город\nИван;Москва\nОльга;Казань\n", "cp1251", "Windows-1251"),
    ("产品名称,数量,单价\n苹果,10,3.5\n香蕉,20,2.0\n", "gbk", "GB18030"),
    ("姓名,城市\n張三,台北\n李四,高雄\n", "big5", "Big5"),
    ("氏名,住所\n山田太郎,東京都千代田区\n", "cp932", "Shift_JIS"),
    ("名前\t都市\n田中\t上海 🦀\n", "utf-16", "UTF-16"),
    ("\ufeffport\tdepth\nBrest\t4\n", "utf-16-be", "UTF-16"),
    ("a,é\n", "utf-8-sig", "UTF-8"),
    ("port,note\nBrest,镰凉慌彻镰凉慌彻镰凉慌彻\nCork,ÀÉÎÕÜàéîõü\n", "utf-8", "UTF-8"),
    ("潮水涨落", "utf-8", "UTF-8"),
    ("Use the tool — the one on the left.\n" + "Then wait for the answer.\n" * 5, "utf-8", "UTF-8"),
    ('<meta charset="windows-1252">\n<p>café</p>\n', "utf-8", "UTF-8"),
    ("\x1b[31mfailed\x1b[0m ┌─┐ 🦀\n", "utf-8", "UTF-8"),
]


@pytest.mark.parametrize(("text", "codec", "name"), SAVED)
def test_a_text_is_read_in_the_encoding_that_it_was_saved_in(text, codec, name):
    assert decoded(text.replace("\n", "\r\n").encode(codec)) == (text.removeprefix("\ufeff"), name)


@pytest.mark.parametrize(("text", "codec", "name"), SAVED)
def test_the_start_of_a_long_text_is_read_wherever_it_is_cut(text, codec, name):
    whole = text + text.removeprefix("\ufeff") * 40
    data = whole.encode(codec)
    for end in range(len(data) - 12, len(data)):
        start = decoded(data[:end], is_whole=False)
        assert start.encoding == name
        assert whole.removeprefix("\ufeff").startswith(start.text)
        assert len(start.text) > len(whole) * 0.9


@pytest.mark.parametrize(
    "data",
    [bytes(100), bytes(range(256)), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", gzip.compress(b"text" * 50, mtime=0)]
    + [random.Random(size).randbytes(size) for size in (64, 500, 5000)],
    ids=len,
)
def test_a_binary_file_is_not_text(data):
    assert decoded(data) is None


def test_an_empty_file_is_an_empty_text():
    assert decoded(b"") == decoded("".encode("utf-8-sig")) == ("", "UTF-8")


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
