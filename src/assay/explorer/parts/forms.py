"""Forms generated from pydantic models."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from nicegui import ui
from pydantic import BaseModel, ValidationError

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.step import explained
from assay.explorer.parts.files import path_field
from assay.explorer.parts.layout import box, select
from assay.io.documents import parse_yaml


class Form(ui.element):
    """A control for each field of a model, with its title, description, default and bounds.

    `values` is changed in place and holds only what the user gave, as JSON data, so it can be a page's settings.
    `Name` and `Names` fields offer `columns`; `choices` gives other fields, or these, their own lists.
    """

    def __init__(
        self,
        model: type[BaseModel],
        values: dict[str, Any],
        columns: Sequence[str] = (),
        *,
        skip: Collection[str] = (),
        last: Collection[str] = (),
        choices: Mapping[str, Sequence[Any]] | None = None,
        change: Callable[[], object] | None = None,
        submit: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self.classes("form")
        self.model, self.values, self._change, self._submit = model, values, change, submit
        self._columns, self._choices = list(map(plain, columns)), choices or {}
        self._unreadable: dict[str, str] = {}
        self.controls: dict[str, ui.element] = {}
        schema = model.model_json_schema()
        self._definitions = schema.get("$defs", {})
        with self:
            for name, about in sorted(schema["properties"].items(), key=lambda field: field[0] in last):
                if name not in skip:
                    with box("field"):
                        self.controls[name] = self._control(name, about, name in schema.get("required", ()))
                        if about.get("description"):
                            ui.label(about["description"].replace("`", "")).classes("hint")

    def parsed(self, without: Collection[str] = ()) -> Any:
        """An instance of the model, or an AssayError that `blame` can place. Fields `without` keep their defaults."""
        given = {name: value for name, value in self.values.items() if name in self.controls and name not in without}
        for name, problem in self._unreadable.items():
            if name not in without:
                raise AssayError(f'parameter "{name}": {problem}')
        try:
            return self.model(**given)
        except ValidationError as error:
            raise AssayError(explained(error, self.model)) from None

    def focus(self) -> None:
        """Give the keyboard to the first field that is typed in, when the form appears."""
        for control in [control for control in self.controls.values() if isinstance(control, ui.input)][:1]:
            control.props("autofocus")

    def blame(self, error: str) -> bool:
        """Show an error under the field that it names, as a parameter or an option. False if it names none."""
        named = re.search(r'parameter "(\w+)"|--([a-z-]+)', error)
        name = named and (named[1] or named[2].replace("-", "_"))
        guilty = name if name in self.controls and not isinstance(self.controls[name], ui.switch) else None
        for other, control in self.controls.items():
            if not isinstance(control, ui.switch):
                control.props.update({"error": other == guilty, "error-message": error if other == guilty else None})
        return guilty is not None

    def _set(self, name: str, value: Any) -> None:
        self._unreadable.pop(name, None)
        if value is None or value in ("", []):
            self.values.pop(name, None)
        else:
            self.values[name] = value
        self.blame("")
        if self._change:
            self._change()

    def _options(self, about: dict[str, Any]) -> list[dict[str, Any]]:
        """The types that a field can have, other than null."""
        about = self._definitions[about["$ref"].rsplit("/", 1)[1]] if "$ref" in about else about
        if "anyOf" in about:
            return [option for part in about["anyOf"] for option in self._options(part)]
        return [] if about.get("type") == "null" else [about]

    def _control(self, name: str, about: dict[str, Any], required: bool) -> ui.element:
        label = about.get("title", name).replace("_", " ").capitalize()
        options, default = self._options(about), about.get("default")
        first, value = options[0], self.values.get(name, default)
        types, many = {option.get("type") for option in options}, first.get("type") == "array"
        item = first.get("items", {}) if many else first
        offered = self._choices.get(name, self._columns if item.get("format") == "column" else item.get("enum"))
        if offered is not None and not isinstance(value, dict) and (many or len(options) == 1):
            # A name that the table has lost stays on offer, so that the form shows what will be run.
            held = [] if value is None else value if isinstance(value, list) else [value]
            listed, optional = list(dict.fromkeys([*offered, *held])), default is None and not required and not many
            value = held if many else value
            return select(label, listed, value, lambda new: self._set(name, new), multiple=many, clearable=optional)
        if about.get("format") == "path":
            return path_field(label, value, lambda path: self._set(name, path))
        if types == {"boolean"}:
            return ui.switch(label, value=bool(value), on_change=lambda event: self._set(name, event.value))
        field = self._text_field(name, label, types, many)
        field.props["placeholder"] = written(default) if default not in (None, [], {}) else _sample(first)
        return field.on("keydown.enter", self._submit) if self._submit else field

    def _text_field(self, name: str, label: str, types: set[Any], many: bool) -> ui.input:
        """Text stays as it is typed. Anything else is read as YAML, in which a list or mapping needs no brackets."""
        textual = "string" in types and not types & {"number", "integer"} and not many

        def typed(text: str) -> None:
            if not text.strip() or (textual and (types == {"string"} or text.lstrip()[0] not in "[{")):
                return self._set(name, text if text.strip() else None)
            if text.lstrip()[0] not in "[{":
                text = f"[{text}]" if many else f"{{{text}}}" if types == {"object"} else text
            try:
                return self._set(name, parse_yaml(text, label))
            except AssayError as error:
                self._unreadable[name] = str(error)
                return None

        held = self.values.get(name)
        shown = "" if held is None else held if textual and isinstance(held, str) else written(held)
        field = ui.input(label, value=shown, on_change=lambda event: typed(event.value or ""))
        return field.props("spellcheck=false autocomplete=off")


def written(value: Any) -> str:
    """A value as it is typed in a form."""
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z]\w*", value) and parse_yaml(value, "") == value:
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _sample(about: dict[str, Any]) -> str:
    """What an empty field shows of the form that it expects."""
    if about.get("examples"):
        return str(about["examples"][0])
    if about.get("type") == "array":
        return "1, 2, 3" if about.get("items", {}).get("type") in ("number", "integer") else "one, two, three"
    return "name: value, other: value" if about.get("type") == "object" else ""
