"""Builds the gallery's application and serves it on loopback."""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import waitress
from flask import Flask, Response, g, render_template, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from organizer.catalog import Catalog
from organizer.encoder import devices
from organizer.gallery import addresses, corrections, grids, guard, media, pages, searches, uploads, wording
from organizer.jobs import finding, pipeline
from organizer.jobs.lanes import Lane
from organizer.jobs.reach import Reach
from organizer.settings import values
from organizer.settings.following import Follower
from organizer.settings.schema import Configuration
from organizer.system.errors import EXPECTED, OrganizerError, UsageError, describe
from organizer.system.terminal import counted, file_size, printable

FORM_BYTES = 10**7
PAUSE_SECONDS = 0.5
"""So that a run of corrections shares one regroup."""
NICENESS = 10
GPU_CHECK_SECONDS = 300


def create(settings: Configuration, port: int, token: str) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=uploads.MAX_BYTES + FORM_BYTES, MAX_FORM_MEMORY_SIZE=FORM_BYTES)
    filters = (printable, counted, wording.date, wording.moment, wording.message, wording.album_name)
    app.jinja_env.filters |= {
        each.__name__: each for each in (*filters, values.split, os.path.basename, os.path.dirname)
    }
    app.jinja_env.globals |= {"addresses": addresses, "max_upload": uploads.MAX_BYTES, "file_size": file_size}
    guard.protect(app, port, token)
    for module in (pages, grids, searches, corrections, media):
        app.register_blueprint(module.blueprint)
    follower = Follower(settings)
    app.extensions["regrouper"] = regrouper = Lane(follow_corrections, follower.current)

    @app.before_request
    def open_catalog() -> None:
        if request.endpoint != "static":
            g.settings, g.catalog, g.regrouper = follower.current(), Catalog(settings.data_dir), regrouper

    @app.after_request
    def keep_fresh(response: Response) -> Response:
        """Otherwise Back would show the counts from before a correction."""
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.teardown_request
    def close_catalog(_: BaseException | None) -> None:
        if "catalog" in g:
            g.catalog.close()

    def explain(error: Exception) -> tuple[str, int]:
        if isinstance(error, RequestEntityTooLarge):
            message, status = f"That is larger than the limit of {uploads.MAX_BYTES // 10**6} MB.", 413
        elif isinstance(error, HTTPException):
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
    app.extensions["regrouper"].request()  # An earlier gallery may have been killed before the folders followed.
    threading.Thread(target=_keep_ready, args=(settings,), daemon=True).start()
    # Waitress has a higher limit than ours, because it would refuse an upload without saying why.
    waitress.serve(app, sockets=[listener], threads=8, max_request_body_size=10 * uploads.MAX_BYTES)


def follow_corrections(settings: Configuration) -> None:
    """The corrected photos move first, since those that follow them can take a while in a large library."""
    os.nice(NICENESS)
    time.sleep(PAUSE_SECONDS)
    with Catalog(settings.data_dir) as catalog:
        for reach in (Reach.PHOTOS, Reach.EFFECTS):
            pipeline.run(catalog, settings, pipeline.Stage.ALBUMS_IF_WANTED, reach=reach)


def _keep_ready(settings: Configuration) -> None:
    """Load what a search needs while the user is still opening the link, and keep any GPU's copy up to date."""
    with suppress(*EXPECTED), Catalog(settings.data_dir) as catalog:
        finding.find(catalog, settings, finding.Request(text="tree", top=1))
    while devices.has_driver():
        with suppress(*EXPECTED), Catalog(settings.data_dir) as catalog:
            catalog.index.keep_on_gpu(catalog.state.model, settings.device)
        time.sleep(GPU_CHECK_SECONDS)
