"""Commands that report on the library, and check it."""

from typing import Annotated

import typer

from organizer.cli.common import AsJson, Config, opened, print_json, print_table, read_settings, say

EXTENSIONS_SHOWN = 12


def status(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """Show what is indexed, waiting, failed and offline.

    Example: organizer status --json
    """
    from organizer.jobs.status import status
    from organizer.settings.schema import UNSORTED

    with opened(context, config) as (catalog, settings):
        report = status(catalog, settings)
    if as_json:
        print_json(report)
        return
    albums = sum(folder.partition("/")[2] != UNSORTED for folder in report["album_sizes"])
    rows = [
        ("Configuration", report["configuration"] or "the defaults"),
        *(("Library", folder) for folder in report["library"]),
        *(("Offline", folder) for folder in report["offline"]),
        (
            "Photos",
            f"{report['photos']} indexed, {report['pending']} waiting, {len(report['failed'])} failed",
        ),
        *([("Unmeasured", f"{report['unmeasured']} photos wait to be read again")] if report["unmeasured"] else []),
        *([("Passed over", _by_extension(report["passed_over"]))] if report["passed_over"] else []),
        ("Albums", f"{albums} in {report['albums']}"),
        ("Model", report["model"] + (f", checkpoint {report['checkpoint']}" if report["checkpoint"] else "")),
        ("Corrections", report["corrections"]),
        ("Devices", ", ".join(report["devices"]) or "none used yet"),
        *([("GPU not used", report["gpu_problem"])] if report["gpu_problem"] else []),
        ("Daemon", "running" if report["daemon"] else "not running"),
        ("Last regroup", report["last_regroup"] or "never"),
        ("Next regroup", report["next_regroup"] or "none without the daemon"),
        *(("Advice", line) for line in report["advice"]),
        *((key.title(), f"{item['path']}: {item['reason']}") for key in ("failed", "kept") for item in report[key]),
    ]
    print_table(rows)


def _by_extension(counts: dict[str, int]) -> str:
    listed = [f"{count} .{ending}" if ending else f"{count} with no extension" for ending, count in counts.items()]
    return ", ".join(listed[:EXTENSIONS_SHOWN] + ["..."] * (len(listed) > EXTENSIONS_SHOWN))


def attributes(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List the attributes and their values.

    Example: organizer attributes
    """
    from organizer.settings.vocabulary import Attributes

    with opened(context, config) as (catalog, settings):
        known = Attributes(settings, catalog.corrections.own_albums())
    values = {name: list(vocabulary.values) for name, vocabulary in known.vocabularies.items()}
    if as_json:
        print_json({n: {"albums": n in settings.attributes, "values": values.get(n, [])} for n in known.names})
        return
    print_table(
        (
            name,
            "albums" * (name in settings.attributes),
            ", ".join(values.get(name, ["(read from each file)"])),
        )
        for name in sorted(known.names, key=lambda name: name not in settings.attributes)
    )


def doctor(
    context: typer.Context,
    adopt: Annotated[bool, typer.Option("--adopt", help="Take over albums that another catalog wrote.")] = False,
    config: Config = None,
) -> None:
    """Check and repair the catalog, index and albums.

    Example: organizer doctor
    """
    from organizer.jobs.doctor import examine

    repairs = 0
    for repair in examine(read_settings(context, config), adopt=adopt):
        repairs += 1
        say(repair)
    say("All is in order now." if repairs else "All is in order.")
