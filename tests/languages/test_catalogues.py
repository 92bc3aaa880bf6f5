import ast
import json

import pytest
from starlette.requests import HTTPConnection

from chat_app.languages import CATALOGUES, ENGLISH, LANGUAGES, PLACEHOLDER
from chat_app.web.language import language_of
from tests.languages.collect import collect, words_in

CHINESE = LANGUAGES["zh-CN"]


@pytest.fixture(params=CATALOGUES, ids=lambda file: file.stem)
def catalogue(request):
    return json.loads(request.param.read_bytes())


def test_a_catalogue_has_every_phrase_of_the_source_and_no_other(catalogue):
    phrases, patterns = collect()
    used = phrases | {f"pattern: {each}" for each in patterns}
    listed = {*catalogue["phrases"], *(f"pattern: {PLACEHOLDER.sub('{}', each)}" for each in catalogue["patterns"])}
    missing, stale = sorted(used - listed), sorted(listed - used)
    assert not missing + stale, "\n".join(["Missing:", *missing, "Stale:", *stale])


def test_a_translation_has_the_placeholders_of_its_english(catalogue):
    for english, translation in (catalogue["phrases"] | catalogue["patterns"]).items():
        assert translation.strip(), english
        assert sorted(PLACEHOLDER.findall(translation)) == sorted(PLACEHOLDER.findall(english)), english
        assert not {"{", "}"} & set(PLACEHOLDER.sub("", translation)), english


@pytest.mark.parametrize("file", CATALOGUES, ids=lambda file: file.stem)
def test_each_pattern_recognizes_its_own_message(file):
    for english, translation in json.loads(file.read_bytes())["patterns"].items():
        values = {name: f"<{name}>" for name in PLACEHOLDER.findall(english)}
        assert LANGUAGES[file.stem].t(english.format(**values)) == translation.format(**values)


def test_a_new_message_is_collected_however_it_reaches_the_page():
    source = '''
"""A docstring."""
LABELS = {"key": "Archive", "header": "Content-Type"}
logger.warning("For the log")
t("{count} left", count=3)
raise Refusal(f"The limit is {limit}." if limit else f"{name} is too large.")
'''
    found = {("Archive", False), ("{count} left", False), ("The limit is {}.", True), ("{} is too large.", True)}
    assert set(words_in(ast.parse(source))) == found


def test_a_cause_is_translated_and_other_values_are_not():
    busy = "The agent is busy, and the message could not be queued: The message is empty."
    assert CHINESE.t(busy) == "智能体正忙，消息未能加入队列：消息为空。"
    assert CHINESE.t("Download {name}", name="Done") == "下载 Done"
    assert CHINESE.t("The log of run Done is damaged.") == "运行 Done 的日志已损坏。"
    assert ENGLISH.t(busy) == busy


@pytest.mark.parametrize("text", ["Open the template", "Download {it}", "constructor", "done", ""])
def test_text_that_is_no_phrase_comes_through_unchanged(text):
    assert CHINESE.t(text) == text


@pytest.mark.parametrize(
    ("accepted", "cookie", "tag"),
    [
        ("", "", "en"),
        ("zh", "", "zh-CN"),
        ("zh-Hans", "", "zh-CN"),
        ("ZH-cn,zh;q=0.9,en;q=0.8", "", "zh-CN"),
        ("en-GB,zh-CN", "", "en"),
        ("en;q=0.5, zh-Hans-CN ; q=0.7", "", "zh-CN"),
        ("fr,zh;q=0.2,*;q=0.1", "", "zh-CN"),
        ("fr,zh;q=0", "", "en"),
        ("zha,zh;q=much,;,", "", "en"),
        ("zh-CN", "en", "en"),
        ("en-US", "zh-CN", "zh-CN"),
        ("zh-CN", "unknown", "zh-CN"),
    ],
)
def test_the_cookie_picks_the_language_or_else_the_browser(accepted, cookie, tag):
    headers = [(b"accept-language", accepted.encode()), (b"cookie", f"threadfold_lang={cookie}".encode())]
    assert language_of(HTTPConnection({"type": "http", "headers": headers})).tag == tag
