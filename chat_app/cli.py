"""The `threadfold` command. Heavy imports wait until they are needed, so help and errors come at once."""

import os
from pathlib import Path

import click


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--backend", metavar="URL", help="A DeerFlow or LangGraph server. Default: the built-in backend.")
@click.option("--model", metavar="PROVIDER:NAME", help="The built-in backend's model. Default: a scripted demo.")
@click.option(
    "--host",
    metavar="ADDRESS",
    help="The address to listen on. Beyond loopback it needs a sign-in. Default: 127.0.0.1.",
)
@click.option("--port", metavar="PORT", help="The port to listen on. Default: 3000.")
@click.option("--data-dir", metavar="FOLDER", help="Where data is kept. Default: your user data folder.")
@click.version_option(package_name="threadfold")
@click.pass_context
def main(context: click.Context, **flags: str | None) -> None:
    """Serve Threadfold, a browser UI for long-running AI agents.

    Each option can also be set in the environment: --data-dir is THREADFOLD_DATA_DIR.
    """
    from chat_app.settings import ENV_PREFIX

    os.environ.update({ENV_PREFIX + name.upper(): value for name, value in flags.items() if value is not None})
    if context.invoked_subcommand is None:
        _serve()


@main.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--port", metavar="PORT", help="The port to listen on. Default: 3000.")
def replay(file: Path, port: str | None) -> None:
    """Open an exported run in the inspector, with no backend."""
    from chat_app.runs.run_file import RunFileError, load_run
    from chat_app.settings import ENV_PREFIX

    path = file.absolute()
    try:
        run = load_run(path)
    except RunFileError as error:
        raise click.ClickException(f"{file}: {error}") from None
    if len(run.events) < run.expected:
        click.echo(f"{file} is cut off. It plays up to event {len(run.events)} of {run.expected}.", err=True)
    # The settings of a real server must not give this one a backend, a database or a public address.
    kept = {ENV_PREFIX + name for name in ("PORT", "TOOL_DETAILS", "REDACT")}
    for name in [name for name in os.environ if name.upper().startswith(ENV_PREFIX) and name.upper() not in kept]:
        del os.environ[name]
    os.environ.update({f"{ENV_PREFIX}REPLAY_FILE": str(path)} | ({f"{ENV_PREFIX}PORT": port} if port else {}))
    _serve()


def _serve() -> None:
    from chat_app.launch.serve import serve
    from chat_app.settings import SettingsError

    try:
        serve()
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
