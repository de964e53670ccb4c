"""The code in the docs and the examples runs."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import EXAMPLES, ROOT, command

import ltlsynth as ls

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = [path for path in sorted(EXAMPLES.glob("*.py")) if path.name != "harness.py"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, names = page.read_text(encoding="utf-8"), {}
    for target in re.findall(r"\]\(([^)#:]+)[#)]", text):
        assert (page.parent / target).exists(), target
    if "ls.deep.learn(" in text:
        pytest.importorskip("stable_baselines3")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"```(python|console)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        for line in re.findall(r"^\$ ltlsynth (.*)", block, re.MULTILINE):
            done = command(*shlex.split(line))
            assert done.returncode == 0, done.stderr


def test_the_api_page_lists_every_public_name():
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    names = [*ls.__all__, *ls.queues.__all__, *ls.plotting.__all__, *ls.testing.__all__]
    assert [name for name in names if not re.search(rf"\b{name}\b", text)] == []


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_an_example_script_runs_at_a_small_size(script, tmp_path):
    done = subprocess.run(
        [sys.executable, script, "--scale", "0.005", "--output", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout


@pytest.mark.parametrize(
    "path",
    [p for p in sorted(EXAMPLES.glob("experiments/**/*.toml")) if "[[settings]]" in p.read_text("utf-8")],
    ids=lambda p: p.stem,
)
def test_an_example_experiment_runs_at_a_small_size(path, tmp_path):
    study = ls.experiments.run_study(path, tmp_path, scale=0.01, workers=1)
    assert study.failures == []
    assert len(study.summary) >= 3
