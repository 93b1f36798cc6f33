"""Runs the code blocks of each page in order, in an empty folder.

A block whose first line is a comment that starts with a file name is saved as that file. A `text` block
right after code is what that code must print; `...` in it stands for anything.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import c3g

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n+(?:```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"% ([\w-]+\.(?:lp|pl))")


def run_commands(code):
    """Only c3g's own commands run here: the others install packages, or take minutes."""
    lines = code.replace("\\\n", " ").splitlines()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for line in filter(re.compile(r"(c3g|python -m clingo) ").match, lines):
        done = subprocess.run(
            line, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        assert done.returncode == 0 or "OPTIMUM FOUND" in done.stdout, f"{line}\n{done.stderr}"
        print(done.stdout, end="")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("C3G_DATA", raising=False)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for language, code, shown in BLOCK.findall(page.read_text(encoding="utf-8")):
        capsys.readouterr()
        if language == "prolog" and (named := FILE_NAME.match(code)):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "prolog":
            is_model = re.search(r"^(label|otherwise)\(|\(X,", code, re.MULTILINE)
            otherwise = None if "otherwise(" in code else "other"
            c3g.RuleModel.parse(code, otherwise=otherwise) if is_model else c3g.Rules.parse(code)
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            run_commands(code)
        if shown and language in ("python", "sh"):
            printed, loosely = capsys.readouterr().out, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, printed, loosely), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
