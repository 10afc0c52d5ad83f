"""Lets in only this user's browser: requests and sockets need the token, and our own Host and Origin."""

import secrets
from collections.abc import Awaitable, Callable, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send


@dataclass
class Gate:
    """An ASGI application around another. The token comes once in the address, and after that in a cookie."""

    app: Callable[[Scope, Receive, Send], Awaitable[None]]
    port: int
    token: str = field(repr=False)

    @property
    def _cookie(self) -> str:
        return f"assay-{self.port}"  # Browsers share cookies between ports.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if not (refusal := self._refusal(request)):
            return await self.app(scope, receive, self._with_headers(send, request))
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        return await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if host.removesuffix(f":{self.port}") not in ("127.0.0.1", "localhost"):
            return "The Explorer answers only at 127.0.0.1 and localhost."
        if origin not in (None, f"http://{host}"):
            return "The Explorer does not answer other sites."
        offered = (request.query_params.get("token", ""), request.cookies.get(self._cookie, ""))
        if not any(secrets.compare_digest(token.encode(), self.token.encode()) for token in offered):
            return "Open the address that `assay explore` printed. Its token is new at each start; your work is kept."
        return None

    def _with_headers(self, send: Send, request: HTTPConnection) -> Send:
        # NiceGUI needs inline scripts and Vue's compiler. The policy's job is that nothing else is fetched or sent.
        policy = (
            "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; frame-ancestors 'none'; "
            f"connect-src 'self' data: blob: ws://{request.headers['host']}"
        )

        async def sending(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = policy
                headers["Referrer-Policy"] = "same-origin"
                headers["X-Content-Type-Options"] = "nosniff"
                if "token" in request.query_params:
                    headers.append("Set-Cookie", f"{self._cookie}={self.token}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        return sending
