"""The recipe beside the data: suggestions, steps to reorder, edit and disable, undo and redo."""

from collections.abc import Callable
from functools import partial

from nicegui import events, ui

from assay.api.workbench import Workbench
from assay.core.names import plain
from assay.core.step import Step
from assay.core.wording import count, listing
from assay.explorer.desk import EDITING, UNCHANGED, Desk
from assay.explorer.pages.prepare_step import StepDialog
from assay.explorer.parts.files import YAML, pick_file
from assay.explorer.parts.forms import written
from assay.explorer.parts.layout import box, button, empty, heading, icon_button, message
from assay.explorer.parts.running import JobView
from assay.recipe.recipe import Recipe
from assay.recipe.runner import FittedStep

Change = Callable[[Workbench], Workbench]
_SHOWN_APART = ("step", "columns", "enabled", "reason")
_TO_SUGGESTION = """() => {
  const card = document.querySelector(".step.suggested");
  card.scrollIntoView({ block: "start" });
  [...card.querySelectorAll("button")].pop().focus();
}"""


class RecipePanel:
    def __init__(self, desk: Desk) -> None:
        self.desk, self._length = desk, len(desk.bench.recipe.steps)
        self._focus: tuple[int, str] | None = None
        """The control that had the keyboard, which is made anew with the list."""
        with box("recipe", "aside").props('aria-label="Recipe"') as panel:
            with box("line nowrap tab-bar"):
                heading("Recipe").classes("grow")
                self.undo = icon_button("undo", "Undo (Ctrl+Z)", partial(self._edit, Workbench.undone))
                self.redo = icon_button("redo", "Redo (Ctrl+Shift+Z)", partial(self._edit, Workbench.redone))
                self._menu()
                button("Add step", lambda: StepDialog.adding(desk), "add", primary=True)
            JobView(desk, EDITING).classes("strip")
            with box("line review") as self.review:
                self.waiting = ui.label().classes("grow")
                button("Review", None, quiet=True).on("click", js_handler=_TO_SUGGESTION)
            self.list = box("steps scrolling", "ol")
            ui.keyboard(self._key, repeating=False, ignore=["input", "select", "textarea"])
        for topic in ("bench", UNCHANGED):
            desk.watch(topic, panel, self._draw)
        self._draw()

    def _edit(self, change: Change, focus: tuple[int, str] | None = None) -> None:
        self._focus = focus
        self.desk.edit(change)

    def _key(self, event: events.KeyEventArguments) -> None:
        key, held = event.key.name.lower(), event.modifiers
        if event.action.keydown and (held.ctrl or held.meta) and key in ("z", "y"):
            self._edit(Workbench.redone if held.shift or key == "y" else Workbench.undone)

    def _menu(self) -> None:
        def load(path: str) -> None:
            self._edit(lambda bench: bench.with_recipe(Recipe.of(path)))

        with icon_button("more_horiz", "Replace the recipe", None), ui.menu():
            ui.menu_item("Propose one that cleans the table", partial(self._edit, lambda b: b.proposed("clean")))
            ui.menu_item("Propose one that readies it for a model", partial(self._edit, lambda b: b.proposed("model")))
            ui.menu_item("Load one from a file…", lambda: pick_file(load, YAML, "Load a recipe"))
            ui.menu_item("Remove every step", partial(self._edit, lambda bench: bench.with_steps([])))

    def _draw(self) -> None:
        bench = self.desk.bench
        steps, fitted, failure = bench.recipe.steps, bench.fitted_steps(), bench.failure
        self.undo.enabled, self.redo.enabled = bench.place > 0, bench.place < len(bench.history) - 1
        waiting = sum(map(_is_suggestion, steps))
        self.review.visible, self.waiting.text = waiting > 0, f"{count(waiting, 'suggestion')} to accept or decline"
        with self.list.clear():
            if failure and failure.place is None:
                message(f"The target: {failure.message}", "error")
            cards = [self._card(place, step, fitted.get(place)) for place, step in enumerate(steps)]
            if not steps:
                nothing = "The advisor proposes no step." if bench.recipe == bench.proposal else "No step yet."
                empty("playlist_add", f"{nothing} Add one to shape the table.")
            shown = failure.place if failure else self._length if len(steps) == self._length + 1 else None
            if shown is not None and not self._focus:
                _soon(cards[shown], "scrollIntoView({block: 'nearest'})")
        self._length, self._focus = len(steps), None

    def _card(self, place: int, step: Step, fitted: FittedStep | None) -> ui.element:
        failure, suggested = self.desk.bench.failure, _is_suggestion(step)
        look = "ran" if fitted else "suggested" if suggested else "idle"
        columns = step.columns if isinstance(step.columns, list) else fitted.columns if fitted else []
        with box(f"step {look}", "li") as card:
            with box("line nowrap head"):
                switch = ui.switch(value=step.enabled, on_change=lambda e: self._switch(place, bool(e.value)))
                switch.props("size=xs").props["aria-label"] = f"Run step {place + 1}"
                ui.label(step.step).classes("grow step-name")
                controls = {"switch": switch, **self._buttons(place)}
            if columns:
                ui.label(listing(columns, 6, quote=False)).classes("step-columns")
            if step.reason:
                message(step.reason)
            if settings := _settings(step):
                message(settings).classes("settings")
            for note in fitted.notes if fitted else ():
                message(note, "warning")
            if failure and failure.place == place:
                message(f"{failure.message} The table is shown as it is before this step.", "error")
            if suggested:
                with box("line"):
                    ui.label("Suggested").classes("tag warning")
                    box("grow")
                    button("Decline", partial(self._edit, lambda bench: bench.without(place)), quiet=True)
                    button("Accept", partial(self._switch, place, True))
            if self._focus and self._focus[0] == place:
                _soon(controls[self._focus[1]], "focus()")
        return card

    def _switch(self, place: int, enabled: bool) -> None:
        self._edit(lambda bench: bench.switched(place, enabled), (place, "switch"))

    def _buttons(self, place: int) -> dict[str, ui.element]:
        def mover(name: str, icon: str, to: int) -> ui.element:
            made = icon_button(icon, name, partial(self._edit, lambda bench: bench.moved(place, to), (to, name)))
            made.enabled = 0 <= to < len(self.desk.bench.recipe.steps)
            return made

        with box("line nowrap actions"):
            return {
                "Move up": mover("Move up", "arrow_upward", place - 1),
                "Move down": mover("Move down", "arrow_downward", place + 1),
                "Edit": icon_button("edit", "Edit", lambda: StepDialog.editing(self.desk, place)),
                "Delete": icon_button(
                    "close", "Delete", partial(self._edit, lambda b: b.without(place), (place, "switch"))
                ),
            }


def _is_suggestion(step: Step) -> bool:
    return not step.enabled and bool(step.reason)


def _settings(step: Step) -> str:
    simple_first = sorted(step.spec().items(), key=lambda item: isinstance(item[1], dict))
    given = {name: value for name, value in simple_first if name not in _SHOWN_APART}
    text = plain(
        ", ".join(f"{name}: {value if isinstance(value, str) else written(value)}" for name, value in given.items())
    )
    return text if len(text) < 120 else f"{text[:119]}…"


def _soon(element: ui.element, call: str) -> None:
    """Call a method of an element, once the browser has drawn it."""
    element.client.run_javascript(f"requestAnimationFrame(() => getHtmlElement({element.id})?.{call})")
