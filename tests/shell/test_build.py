import subprocess

import click
import pytest

from chat_app.launch import build


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A tiny checkout whose export copies app.css, or fails when it says "broken"."""
    package, work, exports = tmp_path / "chat_app", tmp_path / "build", []
    for name in ("rxconfig.py", "requirements.txt", "assets/app.css", "chat_app/page.py", "build/backend/pages"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("first")

    def export(command, env, **options):
        exports.append(env)
        css = (tmp_path / "assets/app.css").read_text()
        (work / "client").mkdir(exist_ok=True)
        (work / "client/app.css").write_text(css)
        return subprocess.CompletedProcess(command, int(css == "broken"), stdout="what the bundler said")

    built = package / "_frontend"
    folders = {"ROOT": tmp_path, "PACKAGE": package, "WORK": work, "CLIENT": work / "client", "LOCK": tmp_path / "lock"}
    for name, path in (folders | {"BUILT_FRONTEND": built, "STAMP": built / "stamp"}).items():
        monkeypatch.setattr(build, name, path)
    monkeypatch.setattr(subprocess, "run", export)
    return tmp_path, exports


def test_the_frontend_is_built_again_only_when_a_source_changes(checkout):
    root, exports = checkout
    build.build_frontend()
    build.build_frontend()
    assert len(exports) == 1
    (root / "assets/app.css").write_text("second")
    build.build_frontend()
    assert (root / "chat_app/_frontend/client/app.css").read_text() == "second"


def test_a_failed_build_says_why_and_keeps_the_last_good_one(checkout):
    root, _ = checkout
    build.build_frontend()
    (root / "assets/app.css").write_text("broken")
    with pytest.raises(click.ClickException, match="what the bundler said"):
        build.build_frontend()
    assert (root / "chat_app/_frontend/client/app.css").read_text() == "first"


def test_no_setting_can_be_baked_into_the_build(checkout, monkeypatch):
    monkeypatch.setenv("THREADFOLD_BACKEND_API_KEY", "hunter2")
    build.build_frontend()
    assert "hunter2" not in checkout[1][0].values()
