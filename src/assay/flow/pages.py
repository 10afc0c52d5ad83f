"""Reports as JSON data, so that a node which did not run again can still be shown."""

from collections.abc import Sequence
from typing import Any, get_args

import polars as pl

from assay.core.stored import Frame
from assay.core.wording import count
from assay.recipe.storage import dump, undump
from assay.report.blocks import Block, Grid, Page, Section, Text, cell_text

_BLOCKS: dict[str, Any] = {block.__name__: block for block in get_args(Block)}


def page_document(page: Page) -> dict[str, Any]:
    return {"title": page.title, "subtitle": page.subtitle, "blocks": block_documents(page.blocks)}


def page_from(document: dict[str, Any]) -> Page:
    return Page(document["title"], document["subtitle"], blocks_from(document["blocks"]))


def block_documents(blocks: Sequence[Block]) -> list[dict[str, Any]]:
    """Of a grid, only the rows that it shows are kept."""
    from assay.report.html import jsonable

    documents = []
    for block in blocks:
        fields = dict(vars(block))
        if isinstance(block, Section):
            fields["blocks"] = block_documents(block.blocks)
        elif isinstance(block, Grid):
            fields["frame"] = dump(pl.DataFrame([_shown(values) for values in block.frame.head(block.most)]), Frame)
        else:
            fields = jsonable(fields)
        documents.append({"block": type(block).__name__, **fields})
        if isinstance(block, Grid) and block.frame.height > block.most:
            documents += block_documents(
                [Text(f"These are the first {block.most:,} of {count(block.frame.height, 'row')}.", "muted")]
            )
    return documents


def _shown(values: pl.Series) -> pl.Series:
    if values.dtype.is_numeric():
        return values
    return pl.Series(values.name, [cell_text(value) for value in values.to_list()], pl.String)


def blocks_from(documents: list[dict[str, Any]]) -> list[Block]:
    return [_block(**document) for document in documents]


def _block(block: str, **fields: Any) -> Any:
    if block == "Section":
        fields["blocks"] = blocks_from(fields["blocks"])
    elif block == "Grid":
        fields["frame"] = undump(fields["frame"], Frame)
    return _BLOCKS[block](**fields)
