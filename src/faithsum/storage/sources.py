"""The source files that a script depends on, found by following its imports without running it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path

from faithsum.errors import FaithsumError
from faithsum.storage.digests import compute_ast_digest, compute_path_digest

PACKAGE_DIRECTORY = Path(__file__).parents[1]

# These validate parameters, report errors or set up the process. None changes a result, so their imports are not
# followed and editing them reruns nothing.
EXCLUDED_MODULES = frozenset(
    {
        "faithsum",
        "faithsum.errors",
        "faithsum.runtime.logs",
        "faithsum.workspace.parameters",
        "faithsum.workspace.preflight",
        "faithsum.workspace.stage",
        "stages",
    }
)
# The files and directories, relative to the package, that a module reads at run time.
RESOURCES = {
    "faithsum.checking.risk": ("checking/weights",),
    "faithsum.guard.risk": ("guard/weights",),
    "faithsum.reporting.pages.rendering": ("reporting/pages/templates",),
    "faithsum.reporting.tables.results": ("reporting/tables/published.toml",),
    "faithsum.scoring.summac.conv": ("scoring/summac/conv_layers",),
    "faithsum.scoring.summac.package": ("scoring/summac/package_runner.py",),
}
# `Parameters.list_runs` selects the systems that a stage processes, so its callers depend on that module, but not on
# the settings classes that the module imports.
_RUNS_METHOD, _RUNS_MODULE = "list_runs", "faithsum.workspace.parameters"


@dataclass(frozen=True, slots=True)
class _ParsedModule:
    digest: str
    imported_names: frozenset[str]
    calls_list_runs: bool


class SourceTree:
    """The `faithsum` package and a directory of scripts. Each file is parsed at most once.

    Args:
        script_directory: The package of the scripts, such as `stages`.
        package_directory: The `faithsum` package that the scripts import.
    """

    def __init__(self, script_directory: Path, package_directory: Path = PACKAGE_DIRECTORY) -> None:
        self._script_package = script_directory.name
        self._directories = {script_directory.name: script_directory, "faithsum": package_directory}
        self._parsed_modules: dict[str, _ParsedModule | None] = {}

    def compute_digests(self, script_name: str) -> dict[str, str]:
        """Compute the digest of a script and of everything that it imports or reads, transitively.

        Imports inside functions count, and imports under `if TYPE_CHECKING` do not.

        Args:
            script_name: The file name of the script, without `.py`.

        Returns:
            The digest of each module and resource, by name, in sorted order.

        Raises:
            FaithsumError: If one of the modules has a syntax error.
        """
        modules: dict[str, _ParsedModule] = {}
        pending_names = {f"{self._script_package}.{script_name}"}
        while pending_names:
            name = pending_names.pop()
            if module := self._get_module(name):
                modules[name] = module
                pending_names |= module.imported_names - modules.keys() - EXCLUDED_MODULES
        if any(module.calls_list_runs for module in modules.values()) and (module := self._get_module(_RUNS_MODULE)):
            modules[_RUNS_MODULE] = module
        digests = {name: module.digest for name, module in modules.items()}
        for resource in (resource for name in modules for resource in RESOURCES.get(name, ())):
            path = self._directories["faithsum"] / resource
            is_code = path.suffix == ".py"
            digests[resource] = compute_ast_digest(_parse_file(path)) if is_code else compute_path_digest(path)
        return dict(sorted(digests.items()))

    def _get_module(self, name: str) -> _ParsedModule | None:
        """Return None for a name that is not a module of this tree, such as a function or another library."""
        if name not in self._parsed_modules:
            path = self._find_file(name)
            self._parsed_modules[name] = _parse_module(name, path) if path else None
        return self._parsed_modules[name]

    def _find_file(self, name: str) -> Path | None:
        top_level_name, *parts = name.split(".")
        if top_level_name not in self._directories:
            return None
        path = self._directories[top_level_name].joinpath(*parts)
        # The directory listing keeps the class `Guard` from matching `guard.py` on a case-insensitive file system.
        entries = {entry.name for entry in path.parent.glob("*")}
        if path.name in entries and (path / "__init__.py").is_file():
            return path / "__init__.py"
        return path.with_suffix(".py") if f"{path.name}.py" in entries else None


def _parse_file(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise FaithsumError(f"{path} has a syntax error in line {error.lineno}: {error.msg}.") from error


def _parse_module(name: str, path: Path) -> _ParsedModule:
    tree = _parse_file(path)
    parent_package = name.rpartition(".")[0]
    package = name if path.name == "__init__.py" else parent_package
    # Importing a module runs the `__init__.py` of its package.
    imported_names, calls_list_runs = {parent_package}, False
    for node in _walk_runtime_nodes(tree):
        if isinstance(node, ast.Import):
            imported_names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base_name = resolve_name("." * node.level + (node.module or ""), package)
            imported_names.update([base_name, *(f"{base_name}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            calls_list_runs |= node.func.attr == _RUNS_METHOD
    return _ParsedModule(compute_ast_digest(tree), frozenset(imported_names), calls_list_runs)


def _walk_runtime_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Yield every node except those under `if TYPE_CHECKING`."""
    pending_nodes = [tree]
    while pending_nodes:
        node = pending_nodes.pop()
        yield node
        match node:
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                pending_nodes.extend(node.orelse)
            case _:
                pending_nodes.extend(ast.iter_child_nodes(node))
