"""What is said about a source once all its batches are in, whether it is read whole or in parts."""

from collections.abc import Callable

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column, Schema
from assay.core.wording import count
from assay.io.batch import Batch
from assay.io.loaded import Expected, Reading, ReadOptions


def drop_void(whole: Batch, has_values: Callable[[str], bool], expected: Expected | None) -> list[str]:
    """Drop the columns with neither a name nor a value, unless a fit expects them, and give their names."""
    void = [name for name in whole.unnamed if not (has_values(name) or (expected and name in expected.schema))]
    if void:
        whole.frame, whole.text = whole.frame.drop(void), [name for name in whole.text if name not in void]
        whole.notes = [*whole.notes, f"Dropped {count(len(void), 'column')} with neither a name nor a value."]
    return void


def reading_of(whole: Batch, source: str, options: ReadOptions) -> Reading:
    found = (whole.rows_read, whole.empty_rows, whole.layout, whole.notes, whole.delimiter)
    return Reading(source, whole.format, options, *found)


def described(schema: Schema, whole: Batch, expected: Expected | None) -> Schema:
    """The schema with what the source declares. On replay, the fit's word counts instead."""

    def as_declared(column: Column) -> Column:
        said = whole.declared[column.name]
        if column.kind == "id" and "levels" not in said:  # No format can declare an id.
            return column
        return column.but(**({"role": "feature"} | said))

    if expected:
        _check_units(whole, expected.schema, schema.source)
    declared = [as_declared(column) for column in schema if column.name in whole.declared and expected is None]
    return schema.updated(declared) if declared else schema


def _check_units(whole: Batch, fitted: Schema, source: str) -> None:
    for name, said in whole.declared.items():
        if name in fitted and (new := said.get("unit")) and (old := fitted[name].unit) and new != old:
            from assay.core.notation.units import unit_key

            if unit_key(new) != unit_key(old):
                raise AssayError(
                    f'{source}: column "{plain(name)}" is in {new}, and the recipe was fitted with {old}. '
                    "Convert the column, or fit again."
                )
