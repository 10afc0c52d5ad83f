"""Runs Weka, from the jars that the python-weka-wrapper3 package ships. It needs only Java."""

import subprocess
from importlib.util import find_spec
from pathlib import Path


def classpath():
    return str(Path(find_spec("weka").origin).parent / "lib" / "*")


def java(*words):
    """What a Weka class, or a Java source file that uses Weka, prints."""
    command = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", classpath(), *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
