"""Builds the gallery's application and serves it on loopback."""

import logging
import secrets
import socket
from collections.abc import Callable

import waitress
from flask import Flask, g, render_template
from werkzeug.exceptions import HTTPException

from organizer.catalog import Catalog
from organizer.gallery import corrections, guard, pages, searches
from organizer.settings.following import Follower
from organizer.settings.schema import Configuration
from organizer.system.errors import EXPECTED, OrganizerError, UsageError, describe
from organizer.system.terminal import printable

MAX_UPLOAD_BYTES = 200 * 10**6


def create(settings: Configuration, port: int, token: str) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, MAX_FORM_PARTS=100_000, MAX_FORM_MEMORY_SIZE=10**7)
    app.jinja_env.filters["printable"] = printable
    guard.protect(app, port, token)
    for blueprint in (pages.blueprint, searches.blueprint, corrections.blueprint):
        app.register_blueprint(blueprint)
    follower = Follower(settings)

    @app.before_request
    def open_catalog() -> None:
        g.settings, g.catalog = follower.current(), Catalog(settings.data_dir)

    @app.teardown_request
    def close_catalog(_: BaseException | None) -> None:
        if "catalog" in g:
            g.catalog.close()

    def explain(error: Exception) -> tuple[str, int]:
        if isinstance(error, HTTPException):
            message, status = str(error.description), error.code or 500
        else:
            message, status = describe(error), 400 if isinstance(error, OrganizerError) else 500
        return render_template("error.html", message=message), status

    for kind in (HTTPException, *EXPECTED):
        app.register_error_handler(kind, explain)
    return app


def serve(settings: Configuration, port: int, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    app = create(settings, port, token)
    logging.getLogger(__name__).info("Open this link in a browser. Ctrl-C stops the gallery.")
    announce(f"http://127.0.0.1:{port}/?token={token}")
    waitress.serve(app, sockets=[listener], threads=6, max_request_body_size=MAX_UPLOAD_BYTES)
