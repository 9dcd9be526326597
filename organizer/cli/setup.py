"""Commands that set organizer up."""

from pathlib import Path
from typing import Annotated

import typer

from organizer.cli.common import Config, print_json, read_settings, say
from organizer.system.errors import UsageError
from organizer.system.files import bundled

service = typer.Typer(
    no_args_is_help=True, help="Set up the systemd user service.\n\nExample: organizer service install"
)


def init(context: typer.Context, config: Config = None) -> None:
    """Write a commented configuration file.

    It goes to --config, else $ORGANIZER_CONFIG, else your configuration folder.

    Example: organizer init --config organizer.yaml
    """
    import os

    from organizer.settings.choosing import user_file

    path = Path(os.path.expanduser(config or context.obj or os.environ.get("ORGANIZER_CONFIG") or user_file()))
    if path.exists():
        raise UsageError(f"{path} exists already, and is left as it is.")
    _write_template(path)
    say(f"Wrote {path}")


def prepare(context: typer.Context, config: Config = None) -> None:
    """Download and prepare the model now, not on first use.

    Example: organizer prepare
    """
    from organizer.attributes import prompts
    from organizer.encoder import spec
    from organizer.jobs.classifiers import text_vectors
    from organizer.search.words import background_texts
    from organizer.settings.vocabulary import Attributes

    settings = read_settings(context, config)
    prepared = spec.ensure(settings.model)
    texts = (text for each in Attributes(settings).vocabularies.values() for text in prompts.of(each).texts())
    text_vectors(settings.model, [*texts, *background_texts()])
    say(f"{settings.model} is ready in {prepared.folder}. New catalogs run it in {prepared.cpu_precision} on the CPU.")


def schema() -> None:
    """Print the JSON Schema of organizer.yaml.

    Example: organizer schema > organizer.schema.json
    """
    from organizer.settings.json_schema import build

    print_json(build())


@service.command()
def install(
    context: typer.Context,
    start: Annotated[bool, typer.Option(help="Enable and start it now.")] = True,
    config: Config = None,
) -> None:
    """Write the user unit, and start it.

    Example: organizer service install --config ~/organizer.yaml
    """
    from organizer.daemon import systemd

    source = read_settings(context, config).source
    if not (path := Path(source.path)).exists() and not source.keys:
        _write_template(path)
    say(f"Wrote {systemd.install(path, start=start)}, which uses {path}")


@service.command()
def uninstall() -> None:
    """Stop the service, and remove its unit.

    Example: organizer service uninstall
    """
    from organizer.daemon import systemd

    say(f"Removed {systemd.uninstall()}")


def _write_template(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bundled("organizer.yaml").read_bytes())
