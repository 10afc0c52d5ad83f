"""Who may reach the server, which files it touches, and that text stays text."""

import http.client
from pathlib import Path

import polars as pl
import psutil
import pytest

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE["Sec-WebSocket-Key"] = "MDEyMzQ1Njc4OWFiY2RlZg=="
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>`${alert(3)}`{{ alert(4) }}"


def ask(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("GET", path, headers=headers)
    answer = connection.getresponse()
    connection.close()
    return answer


def test_only_the_token_from_our_own_host_and_origin_gets_in(serve):
    server = serve()
    first = ask(server, f"/?token={server.token}")
    assert first.status == 200 and "HttpOnly" in first.headers["Set-Cookie"]
    cookie = {"Cookie": first.headers["Set-Cookie"].split(";")[0]}
    for path, extra, welcome in (
        ("/", {}, 200),
        (SOCKET.replace("websocket", "polling"), {}, 200),
        (SOCKET, UPGRADE, 101),
    ):
        assert ask(server, path, **extra, **cookie, Origin=server.origin).status == welcome
        assert ask(server, path, **extra).status == 403
        assert ask(server, path, **extra, Cookie=f"{cookie['Cookie']}x").status == 403
        assert ask(server, path, **extra, **cookie, Host=f"other.invalid:{server.port}").status == 403
        for origin in ("http://other.invalid", "http://127.0.0.1:1", "null"):
            assert ask(server, path, **extra, **cookie, Origin=origin).status == 403
    assert [ask(server, path).status for path in ("/?token=", "/?token=%C3%A9")] == [403, 403]
    listening = [c.laddr.ip for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]


def test_a_missing_file_and_a_taken_port_are_told_at_once(cli):
    import socket

    assert "no such file" in cli("explore", "absent.csv", "--no-browser").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("explore", "--port", taken.getsockname()[1], "--no-browser")
    assert done.exit_code == 1 and "already in use" in done.stderr


@pytest.fixture
def inner(folder, monkeypatch):
    """A working folder beside a file that must stay out of reach."""
    (folder / "outside.csv").write_text("k,secret\n1,hidden\n")
    (folder / "inner").mkdir()
    monkeypatch.chdir(folder / "inner")
    Path("a.csv").write_text("k,v\n1,2\n2,3\n")
    Path("link.csv").symlink_to(folder / "outside.csv")


@pytest.mark.browser
def test_paths_outside_the_folder_are_refused(inner, explorer, expect, folder):
    Path("join.yaml").write_text("steps: [{step: join, table: ../outside.csv, key: k}]")
    page = explorer("a.csv")
    for path in ("../outside.csv", str(folder / "outside.csv"), "link.csv"):
        page.get_by_role("button", name="Open", exact=True).click()
        expect(page.get_by_role("dialog").locator(".entry .grow")).to_have_text(["a.csv"])
        page.get_by_label("Path").fill(path)
        page.keyboard.press("Enter")
        expect(page.locator(".q-field--error")).to_contain_text("is outside the folder")
        page.get_by_role("button", name="Close").click()
        page.get_by_role("dialog").wait_for(state="hidden")

    page.get_by_role("button", name="Export").click()
    page.get_by_text("Data…").click()
    for name, refusal in (("../new.csv", "is outside the folder"), ("a.csv", "would replace the input")):
        page.get_by_label("File name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(".q-field--error")).to_contain_text(refusal)
    page.get_by_role("button", name="Close").click()
    assert not (folder / "new.csv").exists()

    page.get_by_role("button", name="Replace the recipe").click()
    page.get_by_text("Load one from a file…").click()
    page.get_by_role("button", name="join.yaml").click()
    expect(page.locator(".step").get_by_role("alert")).to_contain_text("is outside the folder")
    expect(page.locator(".shape")).to_have_text("2 rows × 2 columns")


@pytest.mark.browser
def test_a_file_from_elsewhere_on_the_command_line_is_taken_in_as_an_upload(inner, explorer, expect):
    expect(explorer("../outside.csv").locator(".shape")).to_have_text("1 row × 2 columns")
    assert Path(".assay-explorer/uploads/outside.csv").is_file()


@pytest.mark.browser
def test_cells_and_names_are_never_html(explorer, expect, choose):
    """The `explorer` fixture fails on any alert."""
    frame = pl.DataFrame({MARKUP: [MARKUP, "<b>b</b>"] * 3, ":name": range(6), "*": ["<i>x</i>", "y"] * 3})
    frame.write_parquet("<b>a.parquet")
    page = explorer("<b>a.parquet")
    expect(page.locator(".attribute .title")).to_have_text(MARKUP)
    expect(page.locator(".chart")).to_contain_text("<b>b</b>")
    choose(page, "Target", MARKUP)
    expect(page.locator(".attribute .legend")).to_contain_text("<b>b</b>")
    page.get_by_role("tab", name="All histograms").click()
    expect(page.locator(".histograms .chart").last).to_contain_text("<i>x</i>")
    page.get_by_role("tab", name="Rows").click()
    expect(page.locator(".pane td").first).to_have_text(MARKUP)
    page.reload()  # Now the text is in the page's source, and not in a message on the socket.
    expect(page.locator(".pane thead button")).to_have_text([MARKUP, ":name", "*"])
    expect(page.locator("#app :is(img, script, b)")).to_have_count(0)
