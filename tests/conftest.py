from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(folder):
    """Runs the command line in this process, in `folder`: `cli("convert", "a.csv").stdout`."""
    from assay.cli import application

    app = application()
    return lambda *words, **options: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options)


@pytest.fixture(scope="session")
def shared_data():
    """The public data beside the checkout, for tests marked `shared`."""
    return Path(__file__).parents[2] / "shared" / "data"
