"""The `threadfold` command. Heavy imports wait until they are needed, so help and errors come at once."""

import os

import click


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--backend", metavar="URL", help="A DeerFlow or LangGraph server. Default: the built-in backend.")
@click.option("--model", metavar="PROVIDER:NAME", help="The built-in backend's model. Default: a scripted demo.")
@click.option("--host", metavar="ADDRESS", help="The loopback address to listen on. Default: 127.0.0.1.")
@click.option("--port", metavar="PORT", help="The port to listen on. Default: 3000.")
@click.option("--data-dir", metavar="FOLDER", help="Where data is kept. Default: your user data folder.")
@click.version_option(package_name="threadfold")
@click.pass_context
def main(context: click.Context, **flags: str | None) -> None:
    """Serve Threadfold, a browser UI for long-running AI agents.

    Each option can also be set in the environment: --data-dir is THREADFOLD_DATA_DIR.
    """
    from chat_app.settings import ENV_PREFIX, SettingsError

    os.environ.update({ENV_PREFIX + name.upper(): value for name, value in flags.items() if value is not None})
    if context.invoked_subcommand is None:
        from chat_app.launch.serve import serve

        try:
            serve()
        except SettingsError as error:
            raise click.ClickException(str(error)) from None
