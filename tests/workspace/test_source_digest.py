"""The source digests that decide which stages rerun after an edit."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from faithsum.errors import FaithsumError
from faithsum.storage.digests import compute_ast_digest
from faithsum.storage.sources import EXCLUDED_MODULES, RESOURCES, SourceTree
from faithsum.workspace.source_digest import write_source_digests

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "src" / "faithsum"
SCRIPT_NAMES = {path.stem for path in (ROOT / "stages").glob("[!_]*.py")}


def compute_stage_digests(root):
    write_source_digests(root / "stages", root / "digests", root / "src" / "faithsum")
    return {path.stem: path.read_text() for path in (root / "digests").iterdir()}


def copy_source(root):
    for name in ("src/faithsum", "stages"):
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    return root


@pytest.fixture(scope="module")
def original_digests(tmp_path_factory):
    return compute_stage_digests(copy_source(tmp_path_factory.mktemp("original")))


def test_comments_docstrings_and_formatting_change_no_digest(tmp_path, original_digests):
    for path in copy_source(tmp_path).rglob("*.py"):
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                node.body[: ast.get_docstring(node) is not None] = [ast.Expr(ast.Constant("Another docstring."))]
        path.write_text(f"# Another comment.\n{ast.unparse(tree)}\n")
    assert compute_stage_digests(tmp_path) == original_digests


@pytest.mark.parametrize(
    ("edited_file", "expected_stages"),
    [
        ("stages/lead.py", {"lead"}),
        ("stages/metrics.py", {"metrics", "review", "report"}),
        ("src/faithsum/alignment/heads.py", {"train_aligned"}),
        ("src/faithsum/training/loop.py", {"warm_start", "train_baseline", "train_aligned", "train_headlines"}),
        ("src/faithsum/reporting/pages/templates/base.css", {"review", "report"}),
        ("src/faithsum/checking/weights/new.json", {"check", "generate_other"}),
        ("src/faithsum/errors.py", set()),
        ("src/faithsum/cli/score.py", set()),
    ],
)
def test_edit_changes_exactly_the_dependent_digests(tmp_path, original_digests, edited_file, expected_stages):
    with (copy_source(tmp_path) / edited_file).open("a") as file:
        file.write("\nEDITED = True\n")
    digests = compute_stage_digests(tmp_path)
    assert {name for name in digests if digests[name] != original_digests[name]} == expected_stages


def test_digests_cover_the_import_graph_of_grimp(original_digests, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    graph = grimp.build_graph("faithsum", "stages", exclude_type_checking_imports=True, cache_dir=None)
    for module in EXCLUDED_MODULES & graph.modules:
        for importer in graph.find_modules_that_directly_import(module):
            graph.remove_import(importer=importer, imported=module)
    for script_name in SCRIPT_NAMES:
        expected_modules = graph.find_upstream_modules(f"stages.{script_name}") | {f"stages.{script_name}"}
        assert expected_modules <= set(original_digests[script_name].split())


@pytest.mark.parametrize(
    ("code", "is_dependency"),
    [
        ("import faithsum.outer.leaf", True),
        ("from faithsum.outer import leaf", True),
        ("from faithsum.outer.relative import leaf", True),
        ("def run():\n    from faithsum.outer.leaf import VALUE", True),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    import faithsum.outer.leaf", True),
        ("if TYPE_CHECKING:\n    import faithsum.outer.leaf", False),
        ("import faithsum.outer", False),
    ],
)
def test_digest_follows_runtime_imports_only(tmp_path, code, is_dependency):
    files = {
        "stages/script.py": code,
        "faithsum/outer/__init__.py": "",
        "faithsum/outer/leaf.py": "VALUE = 1",
        "faithsum/outer/relative.py": "from . import leaf",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    digests = SourceTree(tmp_path / "stages", tmp_path / "faithsum").compute_digests("script")
    assert ("faithsum.outer.leaf" in digests) == is_dependency
    assert "faithsum.outer" in digests or not is_dependency


def test_syntax_error_names_file_and_line(tmp_path):
    (tmp_path / "script.py").write_text("x = 1\ndef\n")
    with pytest.raises(FaithsumError, match=r"script\.py has a syntax error in line 2"):
        SourceTree(tmp_path).compute_digests("script")


LITERALS = st.recursive(
    st.sampled_from([None, "", b"", 0, 0.0, False, 1, True, "1", "é"]), lambda items: st.lists(items, max_size=2)
)


@given(LITERALS, LITERALS)
def test_ast_digest_distinguishes_literals(first, second):
    first_digest, second_digest = (compute_ast_digest(ast.parse(f"x = {value!r}")) for value in (first, second))
    assert (first_digest == second_digest) == (repr(first) == repr(second))


def test_every_data_file_of_the_package_is_a_declared_resource():
    resources = [PACKAGE / resource for module_resources in RESOURCES.values() for resource in module_resources]
    assert [path for path in resources if not path.exists()] == []
    # The sample is a data dependency of `download`, and only `faithsum init` reads the presets.
    known_paths = [*resources, PACKAGE / "corpus/sample", PACKAGE / "workspace/presets", PACKAGE / "py.typed"]
    data_files = [path for path in PACKAGE.rglob("[!.]*") if path.is_file() and path.suffix not in (".py", ".pyc")]
    assert [path for path in data_files if not any(map(path.is_relative_to, known_paths))] == []


def test_each_stage_depends_on_the_digest_of_its_script():
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    del stages["inputs"], stages["source"]
    used_scripts = set()
    for stage in (stage.get("do", stage) for stage in stages.values()):
        used_scripts.add(script_name := re.match(r"python -m stages\.(\w+)", stage["cmd"])[1])
        source_paths = [path for path in stage["deps"] if path.startswith(("src", "stages", "data/source"))]
        assert source_paths == [f"data/source/{script_name}.txt"]
    assert used_scripts == SCRIPT_NAMES - {"inputs", "source"}


def test_fingerprint_follows_the_imports_of_the_running_script(tmp_path):
    (copy_source(tmp_path) / "stages" / "example.py").write_text(
        "import faithsum.text.sentences\n"
        "from faithsum.storage.fingerprints import compute_fingerprint\n"
        "print(compute_fingerprint(1))"
    )

    def compute_fingerprint_after_edit(module_path, text):
        with (tmp_path / "src" / "faithsum" / module_path).open("a") as file:
            file.write(text)
        return subprocess.check_output([sys.executable, "-m", "stages.example"], cwd=tmp_path)

    original = compute_fingerprint_after_edit("text/sentences.py", "")
    assert compute_fingerprint_after_edit("text/sentences.py", "# A comment.\n") == original
    assert compute_fingerprint_after_edit("api/summarization.py", "EDITED = True\n") == original
    assert compute_fingerprint_after_edit("text/sentences.py", "EDITED = True\n") != original
