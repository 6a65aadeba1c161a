"""The docs' examples run and print what is shown, their links resolve, and the API page is complete.

CONTRIBUTING.md says which fences are run.
"""

import ast
import glob
import importlib
import inspect
import json
import os
import pkgutil
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from tinysearch.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [str(path.relative_to(ROOT)) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
FENCE = re.compile(r"^```(.*)\n((?s:.*?))^```$(?:\n\n```text\n((?s:.*?))^```$)?", re.MULTILINE)
RUN = {"python", "sh"}
MODULES = ["tinysearch", "tinysearch.sources", "tinysearch.evaluation", "tinysearch.distributed"]
OWNERS = {
    "writer": "IndexWriter",
    "searcher": "Searcher",
    "hit": "Hit",
    "snippet": "Snippet",
    "explanation": "Explanation",
}

TOPICS = ["boundary layer", "heat transfer", "shock wave", "wing flutter", "jet noise", "shell buckling"]
PAPERS = [{"_id": f"d{n}", "title": topic, "text": f"Tests of {topic}"} for n, topic in enumerate(TOPICS)]
SAMPLES = {
    "notes/kettle.md": "# Kettle\n\nDescale it with vinegar.\n",
    "products.csv": (
        "SKU,Title,About,Brand,Price,Year\n"
        "k1,Red kettle,Boils water quickly,Acme,19.99,2021\n"
        "k2,Blue kettle,Small and light,Bolt,34.5,2019\n"
        "p1,Teapot,Pours what the kettle boiled,Acme,12,2023\n"
        "s1,Spoon,Stirs tea,Cole,0.25,2020\n"
    ),
    "products.jsonl": [{"id": "d", "text": "steel kettle", "tags": ["kitchen"], "price": 45}],
    "part-0.jsonl": [{"id": "a", "text": "red kettle", "tag": "kitchen"}],
    "part-1.jsonl": [{"id": "b", "text": "green tea", "tag": "food"}],
    "more.jsonl": [{"id": "c", "text": "blue kettle", "tag": "kitchen"}],
    "corpus.jsonl": PAPERS,
    "queries.jsonl": [{"_id": f"q{n}", "text": topic} for n, topic in enumerate(TOPICS)],
    "qrels.tsv": "".join(f"q{n}\td{n}\t1\n" for n in range(len(TOPICS))),
}


def read(page):
    return (ROOT / page).read_text("utf-8")


def commands(block):
    """The words of each command in a shell block."""
    lines = block.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def run_shell(block):
    """Runs in this process, which is quicker than a shell, and expands only ~ and *."""
    for program, *words in commands(block):
        assert program == "tinysearch", f"{program} cannot be run here: mark its block `sh no-run`"
        expanded = [name for word in words for name in sorted(glob.glob(word)) or [os.path.expanduser(word)]]
        result = CliRunner().invoke(main, expanded, catch_exceptions=False)
        assert result.exit_code == 0, f"{shlex.join(words)}: {result.stderr}"
        print(result.stdout, end="")


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """Makes the working and the home folder one that holds the files that the pages speak of."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("notes").mkdir()
    for name, content in SAMPLES.items():
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(kind in RUN for kind, _, _ in FENCE.findall(read(page)))]
)
def test_examples_run_and_print_what_is_shown(page, samples, capsys):
    text, scope = read(page), {"__name__": "__main__"}
    for fence in FENCE.finditer(text):
        kind, code, shown = fence.groups()
        if kind == "python":
            # Blank lines give a traceback the page's own line numbers.
            exec(compile("\n" * text.count("\n", 0, fence.start(2)) + code, ROOT / page, "exec"), scope)
        elif kind == "sh":
            run_shell(code)
        printed = capsys.readouterr().out
        if kind in RUN and shown is not None:
            assert printed == shown


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_flags_exist(page):
    text = read(page)
    lines = re.findall(r"^(?:\$ )?(tinysearch .*)", "".join(f[1] for f in FENCE.findall(text)), re.MULTILINE)
    for line in lines + re.findall(r"`(tinysearch [a-z][^`]*)`", FENCE.sub("", text)):
        _, name, *words = shlex.split(line, comments=True)
        command = main.get_command(None, name)
        assert command, line
        flags = {
            flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)
        }
        assert {word for word in words if word.startswith("--")} <= flags, line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`.*?`", "", FENCE.sub("", read(page)))):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"]({page})" not in read("README.md")] == []


def api_section(module):
    """The part of the API page about one module."""
    first, *rest = re.split(r"^## `(.*)`$", read("docs/api.md"), flags=re.MULTILINE)
    return dict(zip(["tinysearch", *rest[::2]], [first, *rest[1::2]], strict=True))[module]


@pytest.mark.parametrize("module", MODULES)
def test_the_api_page_names_everything_public(module):
    named = set(re.findall(r"`(\w+)[`(]", api_section(module)))
    assert set(importlib.import_module(module).__all__) - named == set()


@pytest.mark.parametrize("module", [*MODULES, "tinysearch.analysis", "tinysearch.langchain"])
def test_the_api_page_gives_true_signatures(module):
    """A signature with `...` in it may leave parameters out."""
    calls = re.findall(r"`(\w[\w.]*)\((.*?)\)`", api_section(module))
    assert calls
    for name, listed in calls:
        if name == "len":
            continue
        owner, dot, rest = name.partition(".")
        path = name if owner == "tinysearch" else f"{module}.{OWNERS.get(owner, owner)}{dot}{rest}"
        actual = dict(inspect.signature(pkgutil.resolve_name(path)).parameters)
        for private in (
            "self",
            "among_others",
            "is_word",
            "inferred",
            "nested",
            "rules",
            "unnamed",
            "unknown",
        ):
            actual.pop(private, None)
        shown = dict(re.findall(r"(\w+)(?:=([^,]*))?", listed))
        assert [*shown] == [each for each in actual if each in shown or "..." not in listed], name
        for parameter, default in shown.items():
            if re.fullmatch(r'[\d.]+(?<!\.)|".*"|None|True|False|\(\)', default):
                assert ast.literal_eval(default) == actual[parameter].default, (name, parameter)
