"""The side panel of the Flow page: one node's name, inputs and options."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from assay.core.errors import AssayError
from assay.core.wording import count
from assay.explorer.pages.flow_draft import Draft
from assay.explorer.parts.files import TABLES, YAML, pick_file
from assay.explorer.parts.forms import Form
from assay.explorer.parts.layout import box, button, icon_button, message, select
from assay.flow import editing
from assay.flow.document import links_of
from assay.flow.node import Node
from assay.flow.nodes import NODES

_BROWSED = {"source": TABLES | {".db", ".sqlite"}, "load": {".json"}, "prepare": YAML, "integrate": YAML}
_NAME_COLUMNS = {"target", "truth", "predicted", "score", "group", "time", "weights", "colour", "pivot", "key"}
_NAME_COLUMNS |= {"by", "stratify", "exclude", "basket_column", "item_column", "consequent", "columns", "keep"}


class Editor:
    """`changed()` follows each edit, and `rebuilt()` those after which the panel must be drawn anew."""

    def __init__(self, draft: Draft, changed: Callable[[], object], rebuilt: Callable[[], object]) -> None:
        self._draft, self._changed, self._rebuilt = draft, changed, rebuilt
        self._name, self._entry = draft.selected, draft.nodes[draft.selected]
        self._form: Form | None = None
        with box("line nowrap"):
            self._name_field = ui.input("Name", value=self._name).classes("grow").on("change", self._rename)
            icon_button("delete", "Remove this node", self._remove)
        if (model := NODES.get(str(self._entry.get("node")))) is None:
            select("Type", list(NODES), None, partial(self._replace, "node"))
            return
        with box("text muted"):
            ui.label(f"{model.named()}: ").classes("lead")
            ui.label(model.__doc__ or "")
        for key in model.takes:
            self._link(model, key)
        for key in [key for key in self._entry if key not in ("node", "note", *model.takes, *model.model_fields)]:
            button(f"Remove the option {key}", partial(self._replace, key, None), "close")
        self._options(model)

    def know(self, columns: list[str]) -> None:
        """Offer the input's columns as they are typed."""
        for name, control in self._form.controls.items() if self._form else ():
            if name in _NAME_COLUMNS and isinstance(control, ui.input):
                control.set_autocomplete(columns)

    def _link(self, model: type[Node], key: str) -> None:
        def linked(value: Any) -> None:
            self._entry[key] = value
            self._changed()

        held = [str(ref) for ref in links_of(self._entry, key)]
        choices = list(dict.fromkeys([*editing.offered(self._draft.document, self._name, key), *held]))
        select(key.capitalize(), choices, held if model.many else next(iter(held), None), linked, multiple=model.many)

    def _options(self, model: type[Node]) -> None:
        inline = [key for key in editing.PATHS if isinstance(self._entry.get(key), dict | list)]
        for key in inline:
            steps = self._entry[key].get("steps") if isinstance(self._entry[key], dict) else self._entry[key]
            size = f" ({count(len(steps), 'step')})" if isinstance(steps, list) else ""
            with box("line nowrap"):
                message(f"Its {key} is written in the flow{size}.").classes("grow")
                icon_button("close", f"Remove the {key}", partial(self._replace, key, None))
        self._form = Form(model, self._entry, skip=inline, change=self._changed)
        for key, field in self._form.controls.items():
            if key in editing.PATHS and model.named() != "output" and isinstance(field, ui.input):
                with field.add_slot("append"):
                    suffixes = _BROWSED.get(model.named(), YAML)
                    icon_button("folder_open", "Browse", partial(pick_file, partial(self._picked, field), suffixes))

    def _picked(self, field: ui.input, path: str) -> None:
        field.set_value(self._draft.written(path))

    def _replace(self, key: str, value: Any) -> None:
        if value is None:
            del self._entry[key]
        else:
            self._entry[key] = value
        self._rebuilt()

    def _rename(self) -> None:
        new = (self._name_field.value or "").strip()
        try:
            editing.rename(self._draft.document, self._name, new)
        except AssayError as error:
            self._name_field.props.update({"error": True, "error-message": str(error)})
        else:
            self._name_field.props["error"] = False
            self._name = self._draft.settings["selected"] = new
            self._changed()

    def _remove(self) -> None:
        editing.remove(self._draft.document, self._name)
        self._rebuilt()
