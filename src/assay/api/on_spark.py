"""`sample` and `predict` on Spark. The other functions need nothing but another engine."""

from assay.core.table import Table
from assay.engines.spark.jobs import as_json, from_json
from assay.engines.spark.table import SparkTable
from assay.io import Data, ReadOptions
from assay.io.reading import source_name
from assay.mining.rules import RuleModel
from assay.recipe.sources import Resources, Source
from assay.recipe.spark.sources import open_on_spark
from assay.sampling.methods import Design
from assay.sampling.spark import sampled_on_spark


def sample_of(data: Data, options: ReadOptions, design: Design, resources: Resources) -> Source:
    """Keys are hashed as they are written, before columns are typed, so that every engine takes the same ones."""
    name = source_name(data)
    loaded, table = open_on_spark(
        data, options, None, design.seed, resources, hidden=lambda rows: design.among(rows, name).hidden(rows)
    )
    assert isinstance(table, SparkTable)
    return Source(loaded, sampled_on_spark(table, design))


def with_predictions(table: Table, cleaned: Table, model: RuleModel, names: dict[str, str]) -> Table:
    """A table with the model's results for its cleaned rows, under these names."""
    assert isinstance(table, SparkTable) and isinstance(cleaned, SparkTable)
    stored = as_json(model, RuleModel)
    return table.beside(cleaned, model.columns, lambda rows: from_json(stored, RuleModel).predict(rows).rename(names))
