"""Who may talk to the editor, and how much they may send."""

import re
import secrets

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_UPLOAD_BYTES = 2_000_000_000
MOST_JSON_BYTES = 4_000_000
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_COOKIE = "photochrom-token"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


class Guard:
    """Without a `token` the editor answers only to its loopback names; with one, only to that."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "")
        if self._token is None and re.sub(r":\d+$", "", host).strip("[]").lower() not in LOOPBACK:
            return refusal(403, "the editor answers only at its own address")
        # Behind a proxy the origin has another scheme or host, and the browser's own word counts.
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        is_ours = site == "same-origin" or origin in (None, f"http://{host}", f"https://{host}")
        if not is_ours or (site in ("cross-site", "same-site") and request.scope["path"] != "/"):
            return refusal(403, "other sites may not use the editor")
        if self._token:
            if self._is_token(request.query_params.get("token", "")):
                welcome = RedirectResponse("/")
                welcome.set_cookie(_COOKIE, self._token, httponly=True, samesite="lax")
                return welcome
            bearer = headers.get("authorization", "").removeprefix("Bearer ")
            if not self._is_token(bearer or request.cookies.get(_COOKIE, "")):
                return refusal(
                    401, "open the address that `photochrom edit` printed, with its token"
                )
        if "transfer-encoding" in headers:
            return refusal(411, "a request must state its Content-Length")
        is_upload = request.scope["path"].endswith(("/photos", "/references"))
        most = MOST_UPLOAD_BYTES if is_upload else MOST_JSON_BYTES
        if int(headers.get("content-length", 0)) > most:
            return refusal(413, f"that is past the limit of {most // 10**6:,} MB")
        return None

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), (self._token or "").encode())
