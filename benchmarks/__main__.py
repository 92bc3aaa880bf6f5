"""python -m benchmarks [NAME ...]"""

import importlib

import click

NAMES = ["growth", "load", "memory", "waits", "search", "replay"]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names: tuple[str, ...]) -> None:
    for name in names or NAMES:
        click.echo(f"\n## {name}\n")
        importlib.import_module(f"benchmarks.{name}").main()


main()
