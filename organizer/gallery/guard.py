"""Lets in only the browser that opened the printed link."""

import secrets
from urllib.parse import urlencode

from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as BaseResponse

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def protect(app: Flask, port: int, token: str) -> None:
    hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
    cookie = f"organizer-{port}"

    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), token.encode())

    @app.before_request
    def admit() -> BaseResponse | None:
        # Checking Host defeats DNS rebinding, and checking Origin defeats forms on other sites.
        if (host := request.headers.get("Host")) not in hosts:
            abort(403, "This gallery answers only at 127.0.0.1.")
        own = f"http://{host}"
        if request.headers.get("Origin", own if request.method in ("GET", "HEAD") else None) != own:
            abort(403, "This request came from another site.")
        if is_token(request.args.get("token", "")):
            rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
            response = redirect(f"{own}{request.path}?{rest}".rstrip("?"))
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return response
        if not is_token(request.cookies.get(cookie, "")):
            abort(403, "Open the link that `organizer gallery` printed.")
        return None

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response
