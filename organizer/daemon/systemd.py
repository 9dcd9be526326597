"""The systemd user unit, and readiness notification."""

import getpass
import logging
import os
import re
import socket
import string
import subprocess
import sys
from pathlib import Path

import platformdirs

from organizer.system import files
from organizer.system.errors import OrganizerError

log = logging.getLogger(__name__)

UNIT = "organizer.service"
PASSED_ON = re.compile(
    r"XDG_(CACHE|CONFIG|DATA)_HOME | CUDA_\w+ | LD_LIBRARY_PATH | HF_(HOME|ENDPOINT|HUB_\w+|XET_\w+)"
    r"| (?i:(https?|all|no)_proxy) | SSL_CERT_(FILE|DIR) | (REQUESTS|CURL)_CA_BUNDLE",
    re.VERBOSE,
)
"""The variables that say where files lie, which GPUs to use and how to reach the model hub. A token is not one."""


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def unit_path() -> Path:
    return platformdirs.user_config_path("systemd") / "user" / UNIT


def unit_text(config: Path) -> str:
    arguments = [_quote(word).replace("$", "$$") for word in ("-m", "organizer", "run", "--config", str(config))]
    settings = [_quote(f"{name}={value}") for name, value in sorted(os.environ.items()) if PASSED_ON.fullmatch(name)]
    template = string.Template(files.bundled(f"config/{UNIT}").read_text())
    return template.substitute(command=" ".join([_quote(sys.executable), *arguments]), environment=" ".join(settings))


def install(config: Path, *, start: bool) -> Path:
    path = unit_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(path) as partial:
        partial.touch(0o600)  # A proxy's address may hold a password.
        partial.write_text(unit_text(config))
    if start:
        try:
            for action in (["daemon-reload"], ["enable", UNIT], ["restart", UNIT]):
                _call("systemctl", "--user", *action)
        except OrganizerError as error:
            log.warning("%s Start it later with: systemctl --user enable --now organizer", error)
    if not Path("/var/lib/systemd/linger", getpass.getuser()).exists():
        log.warning("The service stops when you log out. To keep it running: loginctl enable-linger")
    return path


def uninstall() -> Path:
    path = unit_path()
    if not path.exists():
        raise OrganizerError(f"The service is not installed: there is no {path}.")
    try:
        _call("systemctl", "--user", "disable", "--now", UNIT)
    except OrganizerError as error:
        log.warning("%s", error)
    path.unlink()
    return path


def _call(*command: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise OrganizerError(f"{command[0]} is not on this machine.") from None
    except subprocess.CalledProcessError as error:
        raise OrganizerError(f"`{' '.join(command)}` failed: {error.stderr.strip()}.") from None


def _quote(word: str) -> str:
    """One word of a unit file, in which nothing is special."""
    plain = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\' else f"\\x{b:02x}" for b in os.fsencode(word))
    return '"' + "".join(plain).replace("%", "%%") + '"'
