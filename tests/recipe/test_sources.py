import random
import zipfile

from assay.engines.streaming.table import StreamedTable
from assay.io import ReadOptions
from assay.recipe.sources import Resources, open_source


def test_a_zip_that_unpacks_beyond_the_memory_limit_is_streamed(tmp_path):
    rows = random.Random(0).choices(["north of the river,1", "south of the river,2"], k=20_000)
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", "\n".join(["side,n", *rows]))
    _, table = open_source(path, ReadOptions(), resources=Resources(40 * path.stat().st_size, tmp_path))
    assert isinstance(table, StreamedTable) and table.height == 20_000
