"""The result of `rules`: a model with the recipe that cleans its input, and its one JSON file."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, get_args

import polars as pl

from assay.api.inputs import read_table, warn_of_malformed
from assay.api.outputs import Frame, Output, deliver, deliver_table
from assay.api.resources import resources_for
from assay.api.result import Result
from assay.core.conditions import Dialect
from assay.core.errors import AssayError, UsageError, located, warn
from assay.core.names import ROW, plain, unique_name, with_row_numbers
from assay.core.table import Table
from assay.core.wording import listing, show
from assay.io import Data, Loaded, ReadKeywords, ReadOptions
from assay.io.atomic import replace_text
from assay.io.documents import read_json
from assay.io.sources import check_output
from assay.mining.rules import LearnedRule, RuleModel
from assay.recipe.fitted import Fitted
from assay.recipe.sources import Engine, as_table, open_source
from assay.recipe.storage import dump, from_document, stored_document, to_document, undump
from assay.report.blocks import Block, Page
from assay.report.rules import Record, rules_brief, rules_page, rules_table

FORMAT, KIND = 1, "rule model"


@dataclass(frozen=True, repr=False)
class Rules(Result):
    """Learned rules. They apply to the table as `fitted` leaves it, which `predict` sees to."""

    model: RuleModel
    fitted: Fitted
    record: Record
    source: Data = None
    """The training file, which `save` will not replace."""
    training: pl.DataFrame | None = None
    """The cleaned rows that the rules were learned from, with `ROW`. They are not saved."""
    shown_as: Dialect | None = None
    """If set, printing the model gives its SQL."""

    def __str__(self) -> str:
        return repr(self) if self.shown_as is None else self.to_sql(self.shown_as)

    @property
    def rules(self) -> list[LearnedRule]:
        """The rules in the order in which they are tried, each with its `coverage` and `precision`."""
        return self.model.rules

    @property
    def frame(self) -> pl.DataFrame:
        """The rules as a table."""
        return rules_table(self.model)

    @property
    def training_accuracy(self) -> float:
        return self.record.accuracy

    def rows_of(self, rule: int) -> pl.DataFrame:
        """The cleaned training rows that a rule decides, each with its number. Rules count from 1, as in `frame`."""
        if self.training is None:
            raise UsageError(
                "a saved model does not hold its training rows. Use `predict`, which names each row's rule."
            )
        if not 1 <= rule <= len(self.rules):
            raise UsageError(f"the rules are numbered from 1 to {len(self.rules):,}, and there is no {rule}.")
        return with_row_numbers(self.model.decided_by(rule - 1, self.training))

    def predict(
        self,
        data: Data,
        output: Output = None,
        *,
        engine: Engine | None = None,
        master: str | None = None,
        **read: Unpack[ReadKeywords],
    ) -> Frame:
        """Every row of the input, plus its `prediction`, the `confidence` in it, and the `rule` that decided."""
        fitted, options = self.preparation, ReadOptions(**read)
        if (resources := resources_for(data, output, None, engine, master)).on_spark(data):
            from assay.api.on_spark import with_predictions

            loaded, table = open_source(data, options, fitted.expected, fitted.seed, resources, steps=fitted.replayed)
            warn_of_malformed(loaded.reading.source, loaded.malformed, loaded.malformed_count)
            scored = with_predictions(table, self._cleaned(loaded, table), self.model, _result_names(loaded))
            return deliver_table(scored, output, data, loaded.all_malformed, options)
        loaded = read_table(data, read, fitted.expected)
        cleaned = self._cleaned(loaded, as_table(loaded, fitted.seed)).collect()[0]
        results = self.model.predict(cleaned if cleaned[ROW].is_sorted() else cleaned.sort(ROW))
        return deliver(loaded.frame.with_columns(results.rename(_result_names(loaded))), output, data, loaded)

    def _cleaned(self, loaded: Loaded, table: Table) -> Table:
        """The table as the rules need it, with a warning of anything odd in the columns that they test."""
        table, _, notices = self.preparation.replay(table, "score", watch=True)
        untested = set(map(plain, set(self.fitted.output.names) - set(self.model.columns)))
        tested = (notice for notice in [*table.log.notices, *notices] if plain(notice.column) not in untested)
        for notice in [*loaded.log.notices, *tested]:
            if notice.kind != "extra":
                warn(f'{loaded.reading.source}: column "{plain(notice.column)}": {notice}.')
        return table

    @property
    def preparation(self) -> Fitted:
        """The fitted recipe, asking only for the columns that the rules need."""
        return replace(self.fitted, output=self.fitted.output.only(self.model.columns))

    def to_sql(self, dialect: Dialect = "sqlite") -> str:
        """A `CASE` expression that gives the prediction for a row of the cleaned table."""
        if dialect not in get_args(Dialect):
            raise UsageError(f"the dialect is one of {listing(get_args(Dialect))}, not {show(dialect)}.")
        return self.model.sql(dialect)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one JSON file that `assay.load` and `assay predict` read."""
        check_output(Path(path), [self.source])
        if Path(path).is_dir():
            raise UsageError(f"{path} is a folder. Give the model a file name, such as model.json.")
        parts = {"model": dump(self.model, RuleModel), "training": dump(self.record, Record)}
        document = {"format": FORMAT, "kind": KIND, **parts, "preparation": to_document(self.fitted)}
        replace_text(Path(path), json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1))

    def brief(self) -> list[Block]:
        return rules_brief(self.model, self.fitted, self.record)

    def page(self) -> Page:
        return rules_page(self.model, self.fitted, self.record)

    def to_json(self) -> dict[str, Any]:
        options = self.model.options
        entries = [
            row | {"text": str(rule), "conditions": [vars(condition) for condition in rule.conditions]}
            for row, rule in zip(self.frame.iter_rows(named=True), self.rules, strict=True)
        ]
        return {
            "target": self.model.target,
            "classes": self.model.classes,
            "method": options.method,
            "multiclass": options.multiclass,
            "rules": entries,
            "training_accuracy": self.record.accuracy,
            "rows": self.record.rows,
            "rows_left_out": self.record.left_out,
            "unused_columns": self.model.unused,
        }


def _result_names(loaded: Loaded) -> dict[str, str]:
    names = {name: unique_name(name, loaded.schema) for name in ("prediction", "confidence", "rule")}
    if taken := {old: new for old, new in names.items() if old != new}:
        warn(f"{loaded.reading.source} has {listing(taken)} already, so see {listing(taken.values())} instead.")
    return names


def is_model(document: Any) -> bool:
    """Whether a JSON document says that it is a rule model."""
    return isinstance(document, dict) and document.get("kind") == KIND


def load_model(path: str | PathLike[str]) -> Rules:
    """Open a model that `Rules.save` wrote."""
    document: Any = None if Path(path).is_dir() else read_json(Path(path))
    with located(str(path)):
        if not is_model(document):
            raise AssayError("this is not a rule model. Give the file that `assay rules --save` wrote.")
        with stored_document(document, KIND, FORMAT):
            model, fitted = undump(document["model"], RuleModel), from_document(document["preparation"])
            try:
                model.predict(pl.DataFrame(schema={name: fitted.output[name].dtype for name in model.columns}))
            except pl.exceptions.PolarsError as error:
                raise ValueError(error) from None
            return Rules(model, fitted, undump(document["training"], Record))
