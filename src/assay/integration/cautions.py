"""What happened to a source's rows and columns that the user may not expect, at the first merge or on replay."""

from collections.abc import Iterator

from assay.core.names import plain
from assay.core.notation.days import looks_like_day
from assay.core.wording import count, listing
from assay.integration.conforming import find, with_made
from assay.integration.forms import text_of
from assay.integration.linking import UNCLEAR
from assay.integration.merging import Merger, Part


def cautions(part: Part, merger: Merger) -> list[str]:
    return [*_on_rows(part, merger), *_on_codes(part, merger), *_on_types(part, merger)]


def _on_rows(part: Part, merger: Merger) -> Iterator[str]:
    plan, linked, groups = part.plan, part.linkage.links["right"], part.linkage.groups
    if plan.grain != "finer" and (repeats := len(groups) - groups.n_unique()):
        yield f"{count(repeats, 'row')} with the key of an earlier row merged with it. Differences are conflicts."
    if plan.grain != "coarser" and (spread := linked.filter(linked.is_duplicated()).n_unique()):
        yield f"the sources before it repeat {count(spread, 'key')}. Those rows all stay, and each gets its values."
    own_columns = any(name not in merger.parts[0].given for name in part.given)
    if plan.key and linked.is_empty() and len(groups) and own_columns:
        yield f"none of its rows matched on {listing(plan.key)}. Check the key."
    if plan.key_decides and (unclear := int((part.linkage.reasons == UNCLEAR).sum())):
        yield f"the key of {count(unclear, 'row')} is on different rows of both sides, so it did not match them."
    if part.linkage.absent:
        yield f"the plan's pairs for {listing(part.linkage.absent)} name records that are not in these files."


def _on_codes(part: Part, merger: Merger) -> Iterator[str]:
    """Codes that the plan does not translate, if the column's other sources do not use them either."""
    for name, entry in part.entries.items():
        if entry.codes:
            others = [p.given[name].values for p in merger.parts if p is not part and name in p.given]
            known = {*entry.codes, *(code for values in others for code in text_of(values.unique()))}
            ours = text_of(find(with_made(part.source, part.plan), entry.column).values.drop_nulls().unique().sort())
            respelt = all(code.lower() == name.lower() for code, name in entry.codes.items())
            if not respelt and (unknown := [code for code in ours if code not in known]):
                yield f'column "{entry.column}": {listing(unknown)} is not among its `codes`, so it stays as it is.'


def _on_types(part: Part, merger: Merger) -> Iterator[str]:
    for name, column in part.given.items():
        if merger.fields[name].is_text and not column.is_text and column.values.count() and name not in part.plan.key:
            texts = [p.given[name].values for p in merger.parts if name in p.given and p.given[name].is_text]
            dated = column.is_date and any(looks_like_day(text) for some in texts for text in some.drop_nulls()[:5])
            fix = " If its dates there can be read in more than one order, set `date_order`." if dated else ""
            yield f'"{plain(name)}" is text in another source, so it is text in the result.{fix}'
