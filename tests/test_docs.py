"""The manual's examples run, its links lead somewhere, and its generated parts are current."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from assay.cli.app import PANELS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.docs
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, folder):
    shutil.copytree(ROOT / "examples", "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    names = {"__name__": "example"}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", code], env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"
        elif named := re.match(r"# (\S+\.yaml)\n", code):
            Path(named[1]).write_text(code, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_page_is_listed_and_every_command_is_shown():
    readme, manual = PAGES[0].read_text("utf-8"), "".join(page.read_text("utf-8") for page in PAGES)
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for names in PANELS.values() for name in names if f"assay {name}" not in manual] == []


@pytest.mark.docs
def test_the_step_reference_is_current():
    def without_digits(text):  # The last digits of a result may differ between machines.
        return re.sub(r"-?[\d.]+(e-?\d+)?", "0", text)

    generated = runpy.run_path(str(ROOT / "docs" / "generate.py"))["reference"]()
    assert without_digits(generated) == without_digits((ROOT / "docs" / "steps.md").read_text("utf-8"))
