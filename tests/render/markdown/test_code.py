import random

import pytest

from chat_app.render.markdown import CodeStream, highlight, render_markdown

from .helpers import visible


@pytest.mark.parametrize(
    ("name", "code", "html"),
    [
        ("python", "if x: f(1)", "<i class=k>if</i> x: f(<i class=n>1</i>)"),
        ("/mnt/user-data/outputs/Main.PY", "pass", "<i class=k>pass</i>"),
        ("c++", "return;", "<i class=k>return</i>;"),
        ("Dockerfile", "FROM a", "<i class=k>FROM</i>"),
        ("a.yml", "key: 1", "<i class=t>key</i>"),
        ("data.json", '  "a": 1,', "<i class=n>1</i>"),
        ("js", 'a = "/*"; // /*\nreturn', "<i class=k>return</i>"),
        ("js", "/* a\nb */ return", "<i class=c>b */</i> <i class=k>return</i>"),
        ("page.html", "<script>\nconst a\n</script>", "<i class=k>const</i>"),
        ("unknown", "if <x>", "<code>if &lt;x&gt;\n</code>"),
        ("python", "1+" * 300, "<code>1+1+"),
    ],
)
def test_code_is_highlighted_by_language_or_file_name(name, code, html):
    assert html in highlight(code, name)[0]


@pytest.mark.parametrize(
    ("language", "opener", "closer", "style"),
    [
        ("python", 'x = """', '"""', "s"),
        ("python", "'''", "'''", "s"),
        ("js", "x = `", "`", "s"),
        ("go", "x := `", "`", "s"),
        ("js", "/*", "*/", "c"),
        ("java", "/**", "*/", "c"),
        ("c", "/*", "*/", "c"),
        ("rust", "/*", "*/", "c"),
    ],
)
def test_a_string_or_comment_carries_over_blocks(language, opener, closer, style):
    code = f"{opener}\n" + "return 1\n" * 200 + f"{closer}\nreturn"
    for blocks in (highlight(code, language), render_markdown(f"```{language}\n{code}")):
        html = "".join(blocks)
        assert len(blocks) > 2
        assert html.count(f"<i class={style}>return 1</i>") == 200
        assert html.count("<i class=k>return</i>") == 1


@pytest.mark.parametrize("language", ["python", "js", "html", "yaml", "ruby", "json", "bash", "markdown", "php", "c"])
def test_streamed_code_shows_exactly_its_text_and_ends_like_a_cold_render(language):
    rng = random.Random(language)
    atoms = [*"\"'`<>&{}()#:=$\\ \t\n\n\n港", "/*", "*/", '"""', "<!--", "<script>", "if ", "a", "12"]
    code, stream = "".join(rng.choices(atoms, k=400)) + "x" * 2500, CodeStream(language)
    for end in range(13, len(code) + 13, 13):
        stream.feed(code[end - 13 : end])
        assert visible("".join(stream.blocks)) == code[:end]
    stream.finish()
    assert stream.blocks == highlight(code, language)
