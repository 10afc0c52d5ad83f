"""The columns of a table, one at a time: statistics, and a histogram coloured by class."""

from collections.abc import Sequence
from dataclasses import replace

from assay.core.progress import task
from assay.core.table import Table
from assay.core.wording import listing, percent, show
from assay.profiling.columns import ColumnProfile, distribution, profile_columns
from assay.report.blocks import Block, Chart, Figures, Text
from assay.report.charts import GREY, PALETTE, chart, label, named_axis
from assay.report.columns import column_chart

_MOST_LEVELS = 60
_GAP = "(missing)"


class Attributes:
    """Every figure is of all rows. Each is worked out when it is first asked for, and then kept."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.missing = table.missing(table.schema.names)
        self._profiles: dict[str, ColumnProfile] = {}
        self._charts: dict[tuple[str, str | None, int], Chart] = {}

    def profile(self, name: str) -> ColumnProfile:
        if name not in self._profiles:
            (self._profiles[name],) = profile_columns(self.table, [name])
        return self._profiles[name]

    def can_colour(self, name: str) -> bool:
        """Whether a column has classes, and few enough to tell apart by colour."""
        schema = self.table.schema
        return name in schema and schema[name].is_label and 0 < self.profile(name).distinct <= len(PALETTE)

    def usual_colour(self) -> str | None:
        """The target or, as in Weka, the last column."""
        schema = self.table.schema
        names = [schema.target.name] if schema.target else schema.names[-1:]
        return next(filter(self.can_colour, names), None)

    def statistics(self, name: str) -> list[Block]:
        profile = self.profile(name)
        share = f" ({percent(profile.missing / self.table.height)})" if profile.missing else ""
        values = {f"missing{share}": f"{profile.missing:,}", "distinct": f"{profile.distinct:,}"}
        if (n := profile.numbers) and profile.column.kind == "numeric":
            values |= {"outliers": f"{n.outliers:,}", "mean": show(n.mean), "std. deviation": show(n.std)}
            five = {"minimum": n.min, "lower quartile": n.q1, "median": n.median, "upper quartile": n.q3}
            return [Figures(values), Figures({key: show(value) for key, value in (five | {"maximum": n.max}).items()})]
        if profile.span:
            values |= {"first": str(profile.span[0])[:19], "last": str(profile.span[1])[:19]}
        elif self.all_differ(name):
            some = listing((value for value, _ in profile.commonest), len(profile.commonest))
            return [Figures(values), Text(f"{some}, …", lead="Every value is different:")]
        elif profile.commonest:
            value, rows = profile.commonest[0]
            values[f"commonest ({percent(rows / self.table.height)})"] = show(value, 24).strip('"')
        cut = not self._levels(profile) and profile.distinct > len(profile.commonest) > 0
        return [Figures(values), *[Text(f"The chart shows the {len(profile.commonest)} commonest.", "muted")] * cut]

    def histogram(self, name: str, by: str | None = None, height: int = 340) -> Chart | None:
        """In the `colours` of the column `by`. None for a column with nothing to draw."""
        profile = self.profile(name)
        if not profile.distinct or profile.column.kind == "other" or self.all_differ(name):
            return None
        if (key := (name, by, height)) not in self._charts:
            if self._levels(profile):
                drawn = self._in_order(profile, by, height)
            else:
                bars = len(profile.commonest) if not profile.span else 0
                fitting = min(height, 70 + 44 * bars) if bars else height
                drawn = column_chart(self.table, profile, by, height=fitting)
            self._charts[key] = drawn if by is None else self._coloured(drawn, by)
        return self._charts[key]

    def all_differ(self, name: str) -> bool:
        """Whether it is an id or text with many values and no repeat, so that a chart of counts says nothing."""
        profile = self.profile(name)
        return profile.distinct > len(profile.commonest) > 0 and profile.commonest[0][1] == 1

    def colours(self, by: str) -> dict[str, str]:
        """The colour of each class. It is the same in every chart, though some charts lack a class."""
        classes = sorted(value for value, _ in self.profile(by).commonest)
        return dict(zip(map(str, classes), PALETTE, strict=False)) | ({_GAP: GREY} if self.missing[by] else {})

    def _coloured(self, drawn: Chart, by: str) -> Chart:
        colours = {label(name): {"marker": {"color": colour}} for name, colour in self.colours(by).items()}
        traces = [trace | colours.get(trace.get("name"), {}) for trace in drawn.figure["data"]]
        return replace(drawn, figure={"data": traces, "layout": drawn.figure["layout"] | {"showlegend": False}})

    def histograms(self, names: Sequence[str], by: str | None, height: int) -> dict[str, Chart | None]:
        found = {}
        with task("Counting", len(names)) as advance:
            for name in names:
                found[name] = self.histogram(name, by, height)
                advance()
        return found

    def _levels(self, profile: ColumnProfile) -> list[object]:
        """The levels of an ordinal column, such as bins, if they cover its values."""
        column = profile.column
        if column.kind != "ordinal" or not column.levels or len(column.levels) > _MOST_LEVELS:
            return []
        present = self.table.counts([column.name], _MOST_LEVELS + 1)[column.name]["value"]
        return list(column.levels) if set(present) <= set(column.levels) else []

    def _in_order(self, profile: ColumnProfile, by: str | None, height: int) -> Chart:
        name, levels = profile.column.name, self._levels(profile)
        rows = dict(self.table.counts([name])[name].rows())
        found = distribution(self.table, replace(profile, commonest=[(v, rows.get(v, 0)) for v in levels]), by)
        series = {"rows" if by is None else _GAP if k is None else str(k): v for k, v in found.counts.items()}
        bar = {"type": "bar", "hovertext": list(map(label, levels)), "hoverinfo": "text+y+name"}
        traces = [bar | {"y": counts, "name": label(name)} for name, counts in series.items()]
        axis = named_axis(levels, 20) | {"ticklabeloverflow": "allow"}
        return chart("", traces, height, barmode="stack", bargap=0.06, xaxis=axis)
