import re
from pathlib import Path

import pytest

from homolog import structured

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {name: (DOCS / name).read_text(encoding="utf-8") for name in ("losses.md", "structured.md")}


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_print_what_their_comments_say(page, capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL))
    exec(code, {})
    assert (
        capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*  # (.*)$", code, re.MULTILINE) != []
    )


def test_the_table_of_losses_gives_the_real_defaults():
    for key, loss in structured.LOSSES.items():
        (line,) = [line for line in PAGES["losses.md"].splitlines() if line.startswith(f"| `{key}` |")]
        assert loss.parameter is None or f"{loss.parameter.name} ({loss.parameter.value:g})" in line
