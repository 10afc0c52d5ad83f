"""Options that several commands take."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

File = Annotated[str, Argument(metavar="FILE", help="A file, folder, glob, database URL, or - for standard input.")]
Output = Annotated[
    str | None,
    Option("--output", "-o", metavar="OUT", help="A file, whose extension is its format, or a database URL."),
]
Target = Annotated[str | None, Option(metavar="COL", help="The column to predict.")]
RecipeFile = Annotated[
    str | None, Option("--recipe", metavar="R.yaml", help="Use this recipe instead of proposing one.")
]
Report = Annotated[str | None, Option(metavar="R.html", help="Write an offline report with charts.")]
MemoryLimit = Annotated[
    str | None,
    Option(metavar="SIZE", help="Stream the table if it needs more than this, such as 2GB. By default, what is free."),
]
Engine = Annotated[Literal["local", "spark"] | None, Option(help="Where to run. spark needs the extra of that name.")]
Master = Annotated[
    str | None,
    Option(metavar="URL", help="Spark's master, such as yarn or spark://HOST:7077. By default, Spark's own."),
]
Seed = Annotated[int, Option(min=0, help="Fixes all chance.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]


def _reading(kind: Any, name: str, text: str, default: Any = None) -> tuple[Any, Any]:
    return Annotated[
        kind, Option(name, help=text, rich_help_panel="Reading (found from the file unless given)")
    ], default


READING = {
    "delimiter": _reading(str | None, "--delimiter", "What separates the fields: a character, tab or space."),
    "encoding": _reading(str | None, "--encoding", "Such as utf-8, cp1252 or shift_jis."),
    "header_row": _reading(int | None, "--header-row", "The line that holds the names, from 1."),
    "no_header": _reading(bool, "--no-header", "The file has no names.", False),
    "decimal": _reading(Literal[".", ","] | None, "--decimal", "The decimal mark."),
    "date_order": _reading(Literal["dmy", "mdy", "ymd"] | None, "--date-order", "How to read 03/04/05."),
    "sheet": _reading(str | None, "--sheet", "A workbook's sheet, by name or by number from 1."),
    "table": _reading(str | None, "--table", "A database's table, to read or to write."),
    "query": _reading(str | None, "--query", "A query on a database."),
}
