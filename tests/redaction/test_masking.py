import json
import random
import sysconfig
from pathlib import Path

import pytest

from chat_app.redaction import MASK, Redactor
from chat_app.redaction.unmasking import unmasked
from tests.redaction.samples import FORMS, ORDINARY, PROVIDERS, filled

redactor = Redactor(["blue heron", ""])


@pytest.mark.parametrize(("form", "makers"), FORMS, ids=[form for form, _ in FORMS])
def test_a_secret_is_masked_whole_and_its_surroundings_are_kept(form, makers):
    masked = f"first line\n{form.replace('§', MASK)}\nlast line"
    for text in filled(form, makers, 25):
        assert redactor.text(f"first line\n{text}\nlast line") == masked, text
    assert redactor.text(masked) == masked


@pytest.mark.parametrize("name", ["content", "command"])
def test_an_edit_beside_a_mask_sends_the_real_secret(name):
    for text in (text for form, makers in FORMS for text in filled(form, makers, 2)):
        real = {name: f"{text}\nlast line"}
        edited = {name: redactor.value(real)[name].replace("last line", "edited line")}
        assert unmasked(edited, real, redactor) == {name: f"{text}\nedited line"}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("form", ["use § now", "It is §.", "(§)", '["§","a"]', "密钥是§，请保存", "/x?a=§&b=1"])
def test_a_providers_token_is_masked_with_no_name_before_it(provider, form):
    secret = PROVIDERS[provider](random.Random(form))
    assert redactor.text(form.replace("§", secret)) == form.replace("§", MASK)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_and_prose_are_left_alone(text):
    assert redactor.text(text) == text


@pytest.mark.parametrize(
    "module",
    ["getpass", "netrc", "tokenize", "shlex", "ftplib", "ssl", "secrets", "email/_header_value_parser", "smtplib"],
)
def test_library_code_that_handles_passwords_and_tokens_is_left_alone(module):
    source = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text(encoding="utf-8")
    changed = set(redactor.text(source).splitlines()) - set(source.splitlines())
    # What remains are literals under such a name, like the password of anonymous FTP.
    assert not {line for line in changed if f"'{MASK}'" not in line and f'"{MASK}"' not in line}


def test_a_value_that_the_admin_lists_is_masked():
    assert redactor.text("the word is blue heron.") == f"the word is {MASK}."


def test_a_host_path_becomes_the_path_that_the_agent_sees():
    text = "No such file: '/srv/users/default/threads/1f-2e/user-data/outputs/a.md'"
    assert redactor.text(text) == "No such file: '/mnt/user-data/outputs/a.md'"


@pytest.mark.parametrize("rest", [" dropdb shop", ";reboot now", "&&rm -r build", "|tee out", "$(curl example.test)"])
def test_a_mask_does_not_hide_the_rest_of_a_command(rest):
    assert redactor.value({"command": f"PGPASSWORD=Zq7{rest}"}) == {"command": f"PGPASSWORD={MASK}{rest}"}


@pytest.mark.parametrize(
    ("value", "masked"),
    [
        ({"DB_Password": 1234, "credentials": {"a": "b"}}, {"DB_Password": MASK, "credentials": MASK}),
        ({"AZURE_OPENAI_KEY": "Zq7", "DB_PASS": "a b"}, {"AZURE_OPENAI_KEY": MASK, "DB_PASS": MASK}),
        ([{"name": "DB_PASSWORD", "value": "Zq"}], [{"name": "DB_PASSWORD", "value": MASK}]),
        (
            {"ParameterValue": "Zq", "ParameterKey": "DbPassword"},
            {"ParameterValue": MASK, "ParameterKey": "DbPassword"},
        ),
        (["login", "--password", "Zq", "shop"], ["login", "--password", MASK, "shop"]),
        ({"Cookie": "id=Zq"}, {"Cookie": MASK}),
    ],
)
def test_a_value_under_a_secret_name_is_masked_whatever_its_shape(value, masked):
    assert redactor.value(value) == masked


def test_values_under_names_that_only_resemble_a_secrets_are_kept():
    value = {"cost_per_token": 0.002, "max_tokens": 5, "token": None, "has_password": "yes", "cookie": "oatmeal"}
    value |= {"key": "reports/2024/q1.pdf", "env": [{"name": "PORT", "value": "80"}], "argv": ["--token", "--quiet"]}
    assert redactor.value(value) == value


def test_what_is_nested_too_deeply_to_check_is_masked():
    assert "leaf" not in repr(redactor.value(json.loads("[" * 200 + '"leaf"' + "]" * 200)))


@pytest.mark.parametrize("unit", ["x", "港", "word ", '{"token":"Zq7"},', "a_token=Zq7 ", "QUJD/+9z"])
def test_a_limit_keeps_the_start_of_one_long_line(unit):
    shown = redactor.text(unit * (30_000 // len(unit)), 20_000)
    assert shown.startswith(redactor.text(unit * (19_000 // len(unit))))
    assert "Zq" not in shown


def test_a_limit_lets_out_no_part_of_a_secret():
    text = f"word {PROVIDERS['GitHub'](random.Random(0))} more"
    assert {redactor.text(text, limit) for limit in range(6, 46)} == {f"word {MASK}"}
