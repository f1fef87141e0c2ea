"""What programs may rely on. Add to these lists, but never take anything out."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import homolog
from homolog.cli import main

ROOT = Path(__file__).parents[2]


def leading_parameters(function, count):
    return list(inspect.signature(function).parameters)[:count]


def test_the_public_names_and_arguments_are_there(leaf_model):
    assert {"LOSSES", "HomologError", "load_model", "read_labels", "train", "write_labels"} <= set(
        dir(homolog)
    )
    assert leading_parameters(homolog.read_labels, 2) == ["path", "pairs"]
    assert leading_parameters(homolog.train, 5) == ["project", "method", "loss", "features", "seed"]
    assert leading_parameters(leaf_model.match, 4) == ["image_a", "points_a", "image_b", "points_b"]
    assert leading_parameters(leaf_model.place, 3) == ["image", "fixed", "region"]
    assert leading_parameters(leaf_model.transfer, 4) == ["image_a", "points_a", "image_b", "links"]


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, homolog; print(sorted({'PySide6', 'scipy', 'cv2'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


def test_the_manuals_example_runs_on_what_the_demo_leaves(leaves, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for key in leaves.instances:  # so that they need not be drawn again
        shutil.copy(key.image, tmp_path)
    assert main(["demo", "--folder", "."]) == 0
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)[1]
    names = {}
    exec(example, names)
    assert np.mean(names["found"].partner >= 0) > 0.7


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(path), f"{page.name} links to {target}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
