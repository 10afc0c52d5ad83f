"""Runs the command as a process, with a fault planted in it."""

import subprocess
import sys


def start(words, fault="", **options):
    program = f"import os, pkgutil, signal, sys, time, assay.cli\n{fault}\nassay.cli.main()"
    command = [sys.executable, "-c", program, *words]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    """Its exit code and what it said, which is never a traceback."""
    try:
        said = process.communicate(timeout=120)[1]
    finally:
        process.kill()
    assert "Traceback" not in said and "panicked" not in said, said
    return process.returncode, said


def at_call(function, number, action):
    """A fault that evaluates `action` just before a function's call of that number."""
    owner, _, name = function.rpartition(".")
    return f"""
def plant(owner):
    usual, calls = owner.{name}, []
    def faulty(*arguments, **keywords):
        calls.append(1)
        if len(calls) == {number}:
            {action}
        return usual(*arguments, **keywords)
    owner.{name} = faulty
plant(pkgutil.resolve_name("{owner}"))
"""


def full_disk(size):
    """A fault by which no file can grow beyond a size."""
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
