"""itemsets, associations and subgroups."""

from typing import Annotated, Any, Literal

from typer import Option

import assay
from assay.cli.app import command
from assay.cli.options import File, Output, Report, Seed

_INPUT, _BUDGET = "Baskets (by default, each row of a table is one)", "Budget"
MinSupport = Annotated[float | None, Option(metavar="S", help="The least share of baskets, such as 0.01.")]
MinCount = Annotated[int | None, Option(metavar="N", help="The least number of baskets, instead of a share.")]
MaxLength = Annotated[int | None, Option(metavar="N", help="The most items in one result.")]
Baskets = Annotated[bool, Option("--baskets", help="Each line lists one basket's items.", rich_help_panel=_INPUT)]
BasketColumn = Annotated[str | None, Option(metavar="COL", help="Names each row's basket.", rich_help_panel=_INPUT)]
ItemColumn = Annotated[str | None, Option(metavar="COL", help="Names each row's item.", rich_help_panel=_INPUT)]
Bins = Annotated[
    int | None, Option(metavar="N", help="Bins for numbers and dates; 4 unless given.", rich_help_panel=_INPUT)
]
Absent = Annotated[
    list[str] | None, Option(metavar="V", help="A value that is no item, such as 0 or no.", rich_help_panel=_INPUT)
]
Exclude = Annotated[list[str] | None, Option(metavar="COL", help="Leave this column out.")]
MaxResults = Annotated[int, Option(metavar="N", help="Stop if there are more results.", rich_help_panel=_BUDGET)]
MaxMemory = Annotated[float, Option(metavar="GB", help="Stop if they need more memory.", rich_help_panel=_BUDGET)]


def _call(function: Any, options: dict[str, Any]) -> Any:
    """Pass a command's options on to the function of the same name. Those not given keep its defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    return function(given.pop("file"), **given.pop("read"), **given)


@command
def itemsets(
    file: File,
    output: Output = None,
    min_support: MinSupport = None,
    min_count: MinCount = None,
    kind: Annotated[
        Literal["all", "closed", "maximal"],
        Option(help="closed: no larger set is as frequent. maximal: no larger set is frequent at all."),
    ] = "all",
    max_length: MaxLength = None,
    baskets: Baskets = False,
    basket_column: BasketColumn = None,
    item_column: ItemColumn = None,
    bins: Bins = None,
    absent: Absent = None,
    exclude: Exclude = None,
    max_results: MaxResults = 10_000_000,
    max_memory: MaxMemory = 4,
    report: Report = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Find the sets of items that often occur together."""
    return _call(assay.itemsets, locals())


@command
def associations(
    file: File,
    output: Output = None,
    min_support: MinSupport = None,
    min_count: MinCount = None,
    min_confidence: Annotated[float, Option(metavar="C", help="The least share of times that a rule is right.")] = 0.5,
    min_lift: Annotated[float, Option(metavar="L", help="The least lift; 1 is independence.")] = 0,
    consequent: Annotated[
        list[str] | None, Option(metavar="ITEM", help="Only rules that end in this item, or in an item of this column.")
    ] = None,
    max_consequent: Annotated[int, Option(metavar="N", help="The most items in a consequent.")] = 1,
    max_length: MaxLength = None,
    no_redundant: Annotated[
        bool, Option("--no-redundant", help="Drop a rule if a more general one is at least as confident.")
    ] = False,
    top: Annotated[int | None, Option(metavar="K", help="Keep only the best K rules.")] = None,
    by: Annotated[
        Literal["lift", "confidence", "support", "leverage", "conviction"], Option(help="What ranks the rules.")
    ] = "lift",
    baskets: Baskets = False,
    basket_column: BasketColumn = None,
    item_column: ItemColumn = None,
    bins: Bins = None,
    absent: Absent = None,
    exclude: Exclude = None,
    max_results: MaxResults = 10_000_000,
    max_memory: MaxMemory = 4,
    report: Report = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Find rules such as "baskets with tea tend to hold jam"."""
    return _call(assay.associations, locals())


@command
def subgroups(
    file: File,
    target: Annotated[str, Option(metavar="COL", help="The column in which subgroups should stand out.")],
    output: Output = None,
    value: Annotated[
        str | None, Option(metavar="V", help="The class of interest; by default yes, true or 1, or else the rarest.")
    ] = None,
    depth: Annotated[int, Option(metavar="D", help="The most conditions in a description.")] = 3,
    top: Annotated[int, Option(metavar="K", help="How many subgroups to find.")] = 10,
    overlap: Annotated[
        float, Option(metavar="J", help="The largest Jaccard overlap of two results; 1 gives the exact top K.")
    ] = 0.5,
    quality: Annotated[
        Literal["wracc", "zscore", "chi2", "lift", "difference"],
        Option(help="What ranks them. wracc favours large subgroups; lift and difference ignore size."),
    ] = "wracc",
    direction: Annotated[Literal["high", "low"], Option(help="Look for a high or a low target.")] = "high",
    min_size: Annotated[int | None, Option(metavar="N", help="The fewest rows in a subgroup.")] = None,
    bins: Annotated[int, Option(metavar="N", help="Intervals of numbers and dates are runs of this many bins.")] = 8,
    exclude: Exclude = None,
    search: Annotated[
        Literal["auto", "exact", "beam"], Option(help="auto is exact unless that takes long, and then says so.")
    ] = "auto",
    beam_width: Annotated[int, Option(metavar="N", help="How many descriptions a beam search refines.")] = 20,
    permutations: Annotated[
        int, Option(metavar="N", help="Take p-values from N shuffles of the target: sharper, but slower.")
    ] = 0,
    report: Report = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Find the groups of rows in which a target is unusually high or low."""
    return _call(assay.subgroups, locals())
