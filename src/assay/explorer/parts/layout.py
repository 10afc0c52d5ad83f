"""Containers, messages and small controls in the Explorer's style."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from nicegui import ui

from assay.core.names import plain

Handler = Callable[[], Any]
_LONG_LIST = 12


def box(classes: str = "", tag: str = "div") -> ui.element:
    """A container. `line` sets things side by side, `stack` under each other, `card` frames them; see shell.css."""
    return ui.element(tag).classes(classes)


def heading(text: str) -> ui.label:
    return ui.label(plain(text)).classes("heading").props("role=heading aria-level=2")


def message(text: str, tone: Literal["error", "warning", "good", "muted"] = "muted") -> ui.label:
    label = ui.label(plain(text)).classes(tone if tone == "muted" else f"message {tone}")
    return label.props("role=alert") if tone == "error" else label


def empty(icon: str, text: str) -> None:
    """What stands where there is nothing to show yet."""
    with box("empty"):
        ui.icon(icon)
        ui.label(text)


def button(
    text: str, click: Handler | None, icon: str | None = None, *, primary: bool = False, quiet: bool = False
) -> ui.button:
    made = ui.button(text, on_click=click, icon=icon, color="primary" if primary else None)
    return made.classes("" if primary else "quiet" if quiet else "plain")


def icon_button(icon: str, name: str, click: Handler | None) -> ui.button:
    """`name` is its tooltip, and what a screen reader says."""
    made = ui.button(icon=icon, on_click=click, color=None).props("flat dense").classes("icon")
    made.props.update({"aria-label": name, "title": name})
    return made


def select(
    label: str,
    options: Sequence[Any] | Mapping[Any, str],
    value: Any,
    change: Callable[[Any], object],
    *,
    multiple: bool = False,
    clearable: bool = False,
) -> ui.select:
    """A choice that can be searched if it is long. A value that is no longer on offer is left out."""
    offered = dict(options) if isinstance(options, Mapping) else {option: plain(str(option)) for option in options}
    value = [item for item in value or [] if item in offered] if multiple else value if value in offered else None
    made = ui.select(
        offered,
        label=label,
        value=value,
        on_change=lambda event: change(event.value),
        multiple=multiple,
        clearable=clearable,
        with_input=len(offered) > _LONG_LIST,
    )
    return made.props("use-chips") if multiple else made


@contextmanager
def dialog(title: str, width: int = 560) -> Iterator[ui.dialog]:
    """An open dialog around what is made inside. Escape closes it, and it is then deleted."""
    with ui.context.client.content, ui.dialog(value=True) as made, box("dialog stack").style(f"width: {width}px"):
        made.props["aria-label"] = title
        made.on("hide", lambda: None if made.is_deleted else made.delete())
        with box("line nowrap"):
            heading(title).classes("grow title")
            icon_button("close", "Close", made.close)
        yield made


def code(text: str) -> None:
    """Text to read and copy."""

    def copy() -> None:
        ui.clipboard.write(text)
        ui.notify("Copied")

    with box("code"):
        ui.label(text).props("tabindex=0")
        icon_button("content_copy", "Copy", copy)


ARROW_KEYS = """(event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const entries = [...event.currentTarget.querySelectorAll(".entry")];
  const next = step && entries[entries.indexOf(event.target) + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (next.hasAttribute("aria-current")) next.click();
}"""
"""A `keydown` handler that moves through a list's entries. In a list with a current entry, it also selects."""
