"""Reads a configuration file and checks it."""

import ipaddress
import os
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from cronsim import CronSim, CronSimError

from organizer.settings import filters, typed, vocabulary
from organizer.settings.schema import AttributeSettings, Cluster, Configuration, Settings, Source
from organizer.system.errors import UsageError, unknown
from organizer.system.files import is_within

MAX_BYTES = 1_000_000
MODELS = {
    "fast": "ViT-B-32-quickgelu:openai",
    "balanced": "ViT-B-16-SigLIP2:webli",
    "paper": "ViT-L-14-quickgelu:openai",
}
CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def load(path: Path) -> Configuration:
    """Checked settings, with absolute paths and each name in its standard spelling. A missing file sets nothing."""
    if path.exists() and path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path}: The file is larger than the limit of {MAX_BYTES:,} bytes.")
    return parse(path, path.read_bytes() if path.exists() else None)


def parse(path: Path, content: bytes | None) -> Configuration:
    try:
        given = typed.parse(content or b"", msgspec.inspect.type_info(Settings))
        source = Source(str(path), content, list(given))
        if "attributes" in given:
            given.setdefault("combine", [])
        if "device" in given:
            given["device"] = given["device"].lower()
        for name, attribute in given.get("attributes", {}).items():
            _check_attribute(name, attribute)
        settings = msgspec.convert(given, Configuration, strict=False)
        settings.source = source
        _resolve_paths(settings, path.parent)
        _resolve_names(settings)
        _check_schedule(settings)
        _check_cluster(settings.cluster)
    except (UsageError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {str(error).replace('$.', '')}") from None
    return settings


def check_apart(settings: Settings, folders: list[str]) -> None:
    for folder in folders:
        for key, ours in (("albums.path", settings.albums.path), ("data_dir", settings.data_dir)):
            if is_within(folder, ours):
                raise UsageError(f"The library folder {folder} lies in `{key}`. Give `{key}` its own folder.")


def _check_attribute(name: str, given: object) -> None:
    """Checked among the rest, its message would not say which attribute is at fault."""
    try:
        msgspec.convert(given, AttributeSettings, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(str(error).replace("$", f"attributes.{name}")) from None


def _resolve_paths(settings: Settings, base: Path) -> None:
    def absolute(path: str) -> str:
        return os.path.realpath(base / os.path.expanduser(os.path.expandvars(path)))

    settings.data_dir = absolute(settings.data_dir)
    if any("\ud800" <= character <= "\udfff" for character in settings.data_dir):
        raise UsageError("The path of `data_dir` must be valid UTF-8, which Faiss requires.")
    settings.albums.path = absolute(settings.albums.path)
    if settings.library is not None:
        settings.library = [absolute(folder) for folder in settings.library]
        check_apart(settings, settings.library)
    for search in settings.searches.values():
        search.like = [absolute(photo) for photo in search.like]
        search.folder = [absolute(folder) for folder in search.folder]
    if tls := settings.cluster.tls:
        tls.ca, tls.cert, tls.key = absolute(tls.ca), absolute(tls.cert), absolute(tls.key)


def _resolve_names(settings: Settings) -> None:
    settings.model = MODELS.get(settings.model.casefold(), settings.model)
    if ":" not in settings.model:
        raise unknown("value of `model`:", settings.model, [*MODELS, "architecture:weights"])
    settings.attributes = vocabulary.standardise(settings.attributes)
    known = vocabulary.Attributes(settings)
    settings.combine = [list(dict.fromkeys(map(known.resolve, names))) for names in settings.combine]
    if any(len(names) < 2 for names in settings.combine):
        raise UsageError("Each entry of `combine` needs two or more attributes, as in `- [location, color]`.")
    for name, search in settings.searches.items():
        known.weights(search.attr)
        narrowing = filters.read(known, search.where, search.folder, search.since, search.until)
        if not (search.text or search.like or narrowing):
            raise UsageError(f"`searches.{name}` needs `text`, example photos under `like`, or filters under `where`.")


def _check_schedule(settings: Settings) -> None:
    for job, given in msgspec.structs.asdict(settings.schedule).items():
        expression = CRON_NAMES.get(given.casefold(), given)
        try:
            next(CronSim(expression, datetime.now()))
        except (CronSimError, StopIteration) as error:
            raise UsageError(f"`schedule.{job}`: '{given}' is not a cron schedule. {error}") from None
        setattr(settings.schedule, job, expression)


def _check_cluster(cluster: Cluster) -> None:
    if not cluster.scheduler:
        return
    if "://" not in cluster.scheduler:
        cluster.scheduler = f"{'tls' if cluster.tls else 'tcp'}://{cluster.scheduler}"
    try:
        address = urlsplit(cluster.scheduler)
        host, _ = address.hostname or "", address.port
    except ValueError as error:
        raise UsageError(f"`cluster.scheduler` is not an address: {error}.") from None
    if (address.scheme == "tls" and cluster.tls) or (address.scheme == "tcp" and _is_loopback(host)):
        return
    raise UsageError(
        "`cluster.scheduler` must be tcp:// on loopback, or else tls:// with a client certificate "
        "under `cluster.tls` (ca, cert, key)."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
