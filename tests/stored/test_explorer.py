"""The work that an earlier Explorer kept still opens, with its history."""

import asyncio
import shutil
from pathlib import Path

import pytest

from assay.explorer.desk import Desk
from assay.explorer.store import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_the_last_file_opens_as_it_was_left(version, folder):
    shutil.copytree(Path(__file__).with_name(f"explorer-{version}"), folder, dirs_exist_ok=True)

    async def reopened():
        desk = Desk(asyncio.get_running_loop())
        desk.open(desk.recent[0])
        while desk.busy:
            await asyncio.sleep(0.01)
        return desk.bench

    bench = asyncio.run(asyncio.wait_for(reopened(), 60))
    assert bench.table.frame["weight"].to_list() == [1, 2, 3]
    assert bench.redone().table.frame["weight"].to_list() == [0, 0.5, 1]
