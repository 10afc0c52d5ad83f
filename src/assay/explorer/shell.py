"""The frame around every page: navigation, the open file, the target and the theme."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fastapi import FastAPI
from nicegui import app, ui

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.wording import count
from assay.explorer.desk import EDITING, REFUSED, UNCHANGED, Desk
from assay.explorer.parts.layout import box, button, empty, icon_button, message, select
from assay.explorer.parts.opening import drop_zone, open_dialog, opening_strip, reading_dialog, welcome
from assay.explorer.parts.running import JobView
from assay.report.charts import PALETTE


class Page(NamedTuple):
    """A module of `pages` with a function `build(desk)`. It is built anew when the table or the recipe changes."""

    name: str
    icon: str
    needs_table: bool = True


PAGES = (
    Page("prepare", "table_chart"),
    Page("visualize", "scatter_plot"),
    Page("rules", "rule"),
    Page("associate", "shopping_basket"),
    Page("subgroups", "workspaces"),
    Page("evaluate", "fact_check"),
    Page("experiment", "science", needs_table=False),
    Page("cube", "view_in_ar"),
    Page("integrate", "join_inner", needs_table=False),
    Page("flow", "account_tree", needs_table=False),
)
_HERE = Path(__file__).parent
_ICON = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M1 9h4v6H1zM6 1h4v14H6zM11 5h4v10h-4z" fill="{PALETTE[0]}"/></svg>'  # noqa: E501
_FORGET_TOKEN = "<script>history.replaceState(null, '', location.pathname)</script>"
_LOAD_PLOTLY = "<script>addEventListener('load', () => import('nicegui-plotly'))</script>"


def application(desk: Desk) -> FastAPI:
    for control in (ui.input, ui.number, ui.select, ui.textarea):
        control.default_props("dense outlined stack-label no-error-icon hide-bottom-space")
    ui.select.default_props("options-dense")
    ui.button.default_props("no-caps unelevated")
    for choice in (ui.switch, ui.checkbox, ui.radio):
        choice.default_props("dense")
    ui.tabs.default_props("dense no-caps align=left inline-label")
    ui.toggle.default_props("dense no-caps unelevated")
    ui.dialog.default_props("transition-duration=100")
    app.timer(0.5, desk.save)

    def root() -> None:
        _frame(desk)

    outer = FastAPI(openapi_url=None)
    ui.run_with(
        outer,
        root=root,
        title="assay",
        favicon=_ICON,
        dark=None,
        language="en-US",
        tailwind=False,
        reconnect_timeout=30,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return outer


def _frame(desk: Desk) -> None:
    ui.add_head_html(_FORGET_TOKEN + _LOAD_PLOTLY)
    sheets = [_HERE / "shell.css", *sorted(_HERE.glob("parts/*.css")), *sorted(_HERE.glob("pages/*.css"))]
    ui.add_css("\n".join(sheet.read_text("utf-8") for sheet in sheets))
    ui.colors(primary=PALETTE[0], positive=PALETTE[2], warning=PALETTE[1], negative="#c8432d", dark="#1c2229")
    links: dict[str, ui.link] = {}
    with box("shell"):
        with box("rail", "nav").props('aria-label="Pages"'):
            ui.label("assay").classes("brand")
            for page in PAGES:
                with ui.link(target=f"/{page.name}") as links[page.name]:
                    ui.icon(page.icon)
                    ui.label(page.name.capitalize())
        with box("stage"):
            _top_bar(desk)
            opening_strip(desk)
            routes = {f"/{page.name}": partial(_show, desk, page, links) for page in PAGES}
            ui.sub_pages({path: _plain(show) for path, show in {"/": routes["/prepare"], **routes}.items()})


def _plain(show: Callable[[], None]) -> Callable[[], None]:
    """NiceGUI fills a page's parameters from the address, so a page has none."""
    return lambda: show()


def _top_bar(desk: Desk) -> None:
    look = desk.settings("shell", per_file=False)
    theme = ui.dark_mode(look.get("dark"))
    chosen: list[str | None] = []  # The list is made anew after a choice, and then needs the keyboard back.
    drop_zone(desk)

    async def switch_theme() -> None:
        theme.value = look["dark"] = not await ui.run_javascript("Quasar.Dark.isActive", timeout=10)

    def retarget(name: str | None) -> None:
        if name != desk.bench.recipe.target:
            chosen.append(name)
            desk.edit(lambda bench: bench.with_target(name))

    def refused() -> None:
        with about:
            ui.notify("The last change is still running. Wait for it or cancel it, and then try again.")

    def draw() -> None:
        with about.clear():
            if desk.is_open:
                bench = desk.bench
                ui.label(bench.loaded.reading.source).classes("file-name")
                shape = f"{count(bench.table.height, 'row')} × {count(len(bench.table.schema), 'column')}"
                ui.label(shape).classes("muted shape")
                button("How it was read", lambda: reading_dialog(desk), "info_outline", quiet=True)
                if malformed := bench.loaded.malformed.height:
                    ui.label(f"{count(malformed, 'malformed row')} set aside").classes("tag warning")
                if desk.unsaved:
                    ui.label("Work is not being saved").classes("tag warning").props["title"] = desk.unsaved
                box("grow")
                names = list(map(plain, bench.loaded.schema.names))
                target = select("Target", names, bench.recipe.target, retarget, clearable=True).classes("target")
                target.props["autofocus"] = bool(chosen)
                chosen.clear()

    with box("top-bar", "header"):
        about = box("line grow nowrap")
        button("Open", lambda: open_dialog(desk), "folder_open")
        icon_button("contrast", "Switch between light and dark", switch_theme)
    for topic in ("file", "bench", UNCHANGED):
        desk.watch(topic, about, draw)
    desk.watch(REFUSED, about, refused)
    draw()


def _show(desk: Desk, page: Page, links: dict[str, ui.link]) -> None:
    for name, link in links.items():
        link.props["aria-current"] = "page" if name == page.name else "false"
    ui.page_title(f"{page.name.capitalize()} · assay")
    main = box(f"page page-{page.name}", "main")

    def draw() -> None:
        with main.clear():
            if page.needs_table and not desk.is_open:
                return welcome(desk)
            if page.needs_table and page.name != "prepare":
                JobView(desk, EDITING).classes("strip")
                if desk.bench.failure:
                    return empty("error_outline", "The recipe does not run to its end. Mend it on the Prepare page.")
            try:
                return import_module(f"assay.explorer.pages.{page.name}").build(desk)  # type: ignore[no-any-return]
            except AssayError as error:
                message(str(error), "error")
                return None

    desk.watch("file", main, draw)
    if page.needs_table and page.name != "prepare":  # Prepare follows edits itself, so that it keeps its place.
        desk.watch("bench", main, draw)
    draw()
