import warnings

import pytest

import assay
from assay.core.errors import AssayWarning


@pytest.fixture
def merge(folder):
    """Merges files that are given as text, with `|` between lines: `merge(a="id,x|1,2", b=...)`."""

    def run(key=(), plan=None, policy=None, **files):
        for name, text in files.items():
            (folder / f"{name}.csv").write_text(text.replace("|", "\n") + "\n", "utf-8")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AssayWarning)
            return assay.integrate([f"{name}.csv" for name in files], key=key, plan=plan, policy=policy)

    def replayed_too(key=(), plan=None, policy=None, **files):
        result = run(key, plan, policy, **files)
        result.plan.save("saved.yaml")
        again = run(plan="saved.yaml", **files)
        for part in ("frame", "provenance", "links", "conflicts", "unmatched", "suggestions"):
            assert getattr(again, part).equals(getattr(result, part)), part
        assert result.links.select("source", "source_row").n_unique() == result.account.sources["rows"].sum()
        assert repr(result) and result.page().blocks
        return result

    return replayed_too
