"""`explore`: serves the Explorer on this machine alone."""

import asyncio
import filecmp
import os
import secrets
import shutil
import socket
import sys
import webbrowser
from contextlib import suppress
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from assay.core.confinement import confined, is_permitted
from assay.core.errors import AssayError, import_extra
from assay.explorer import store
from assay.explorer.desk import Desk
from assay.explorer.jobs import warnings_to_jobs
from assay.io import ReadKeywords
from assay.io.atomic import replacing
from assay.io.sources import files_of

_LOOPBACK = "127.0.0.1"


def explore(
    file: str | PathLike[str] | None = None, *, port: int = 0, no_browser: bool = False, **read: Unpack[ReadKeywords]
) -> None:
    """Serve the Explorer for the working folder until Ctrl-C, and print its address. Port 0 is any free one."""
    if find_spec("nicegui") is None:
        import_extra("nicegui", "explorer")
    options: dict[str, Any] = {name: value for name, value in read.items() if value}
    with confined(Path.cwd()), warnings_to_jobs(), _listener(port) as listener, suppress(KeyboardInterrupt):
        source = None if file is None else _inside(os.fspath(file))
        _check_process()
        asyncio.run(_serve(listener, source, options or None, no_browser))


def _check_process() -> None:
    """NiceGUI's application starts once in a process, and the server needs the event loop to itself."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        if "assay.explorer.shell" not in sys.modules or not sys.modules["nicegui"].app.config.has_run_config:
            return
    raise AssayError(
        "the Explorer cannot start in a notebook, or twice in one program. Run `assay explore` in a terminal."
    )


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise AssayError(f"cannot listen on port {port}: {cause}. Choose another, or leave --port out.") from None


def _inside(file: str) -> str:
    """The file as the Explorer may read it. One from elsewhere is taken in as an upload."""
    path = Path(file)
    if is_permitted(path) or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file fails on an overlong name)
        files_of(file)
        return file
    for earlier in sorted(store.HOME.glob("uploads*")):
        if (earlier / path.name).is_file() and filecmp.cmp(earlier / path.name, path, shallow=False):
            return str(earlier / path.name)
    with replacing(copy := store.upload_path(path.name)) as temporary:
        shutil.copyfile(path, temporary)
    return str(copy)


async def _serve(listener: socket.socket, file: str | None, options: dict[str, Any] | None, no_browser: bool) -> None:
    desk, token, port = Desk(asyncio.get_running_loop()), secrets.token_urlsafe(24), listener.getsockname()[1]
    # The file is read, and the browser starts, while NiceGUI is imported. The socket holds early requests.
    if source := file or next(iter(desk.recent), None):
        desk.open(source, options)
    address = f"http://{_LOOPBACK}:{port}/?token={token}"
    print(f"The Explorer is at {address}\nIt uses files under {Path.cwd()}. Ctrl-C stops it.", flush=True)
    if not no_browser:
        asyncio.get_running_loop().run_in_executor(None, webbrowser.open, address)

    usual = sys.getswitchinterval()
    sys.setswitchinterval(usual / 20)  # Otherwise the reader waits 5 ms for the importer after each call to Polars.
    import uvicorn

    from assay.explorer.gate import Gate
    from assay.explorer.shell import application

    sys.setswitchinterval(usual)
    gate = Gate(application(desk), port, token)
    config = uvicorn.Config(gate, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=1)
    try:
        await uvicorn.Server(config).serve([listener])
    finally:
        desk.save()
