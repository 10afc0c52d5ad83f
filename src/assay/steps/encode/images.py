"""Image files as numbers."""

from pathlib import Path
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.confinement import permitted
from assay.core.effects import Batch, Transform, Watch
from assay.core.errors import AssayError, import_extra
from assay.core.names import plain
from assay.core.selectors import STRINGS, Names
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.indicators import made_from, refuse_target

_SIDE = 128
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")


class EncodeImage(Step):
    """Replaces a column of image paths with each image's size, colours and edges.

    It reads PNG, JPEG, GIF, BMP, TIFF and WebP files. One that cannot be read gives gaps, and is reported.
    """

    columns: Names = Field(description="The columns that hold paths.")
    folder: str = Field(".", description="The folder that relative paths start from.")

    family = "encode"
    accepts = STRINGS
    example: ClassVar[dict[str, Any]] = {"columns": ["photo"]}

    def fit(self, table: Table, columns: list[str]) -> None:
        refuse_target(columns, table.schema)
        for name, common in table.counts(columns, 100).items():
            if common.height and not any(map(self._measured, common["value"])):
                raise AssayError(
                    f'column "{plain(name)}": {listing(common["value"])} cannot be read as images from '
                    f"{Path(self.folder).resolve()}. Set `folder` to where the paths start."
                )

    def _measured(self, path: str) -> list[float] | None:
        import numpy as np

        from assay.algorithms.pictures import picture_features

        images, operations = import_extra("PIL.Image", "images"), import_extra("PIL.ImageOps", "images")
        file = permitted(Path(self.folder, path))
        try:
            if not file.is_file():
                return None
            with images.open(file, formats=_FORMATS) as image:
                turned = image.getexif().get(0x0112, 1) > 4  # The camera was on its side.
                width, height = image.size[::-1] if turned else image.size
                image.draft("RGB", (_SIDE, _SIDE))
                upright = operations.exif_transpose(image)
                if upright.mode.startswith("I;16"):  # Pillow would clip these to 255.
                    upright = images.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
                colours = upright.convert("RGBA")
                colours.thumbnail((_SIDE, _SIDE))
                on_white = images.alpha_composite(images.new("RGBA", colours.size, "white"), colours)
        except (OSError, ValueError, SyntaxError, images.DecompressionBombError):
            return None
        return [width, height, width / height, *picture_features(np.asarray(on_white)[..., :3] / 255)]

    def apply(self, state: None, batch: Batch) -> Transform:
        from assay.algorithms.pictures import FEATURES
        from assay.algorithms.threads import in_parallel

        features, outputs, watch = ["width", "height", "aspect", *FEATURES], [], []
        unread_row: list[Any] = [None] * len(features)
        for name in batch.columns:
            paths = batch.frame[name].cast(pl.String)
            different = paths.drop_nulls().unique()
            rows = [row or unread_row for row in in_parallel(self._measured, different)]
            measured = pl.DataFrame(rows, dict.fromkeys(features, pl.Float64), orient="row")
            measured = measured.select(pl.all().gather(paths.cast(pl.Enum(different)).to_physical()))
            outputs += [made_from(name, values.name, values) for values in measured]
            unread = paths.is_not_null() & measured["width"].is_null()
            watch.append(Watch(name, unread, "unreadable", "could not be read as an image"))
        return Transform("size, colour and edge features", add=outputs, drop=batch.columns, watch=watch)
