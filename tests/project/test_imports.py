"""The package's imports run one way. Those inside functions and under TYPE_CHECKING count too."""

import ast
import tomllib
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = {"c3g": ROOT / "c3g", "c3g.asp": ROOT / "asp", "c3g.datasets": ROOT / "datasets"}
# A layer imports only from those before it.
LAYERS = [
    *("errors", "files", "progress", "recent", "asp", "language", "causal", "models"),
    *("learn", "datasets", "results", "render", "views"),
    *("solve", "arguments", "queries", "explainer", "cli", "__main__"),
]
SEARCHES = {"c3g.solve.asp", "c3g.solve.heuristic", "c3g.solve.milp", "c3g.solve.trees"}


@cache
def import_graph():
    """Each module, and the package's modules that it imports."""
    paths = {}
    for package, folder in FOLDERS.items():
        for path in folder.rglob("*.py"):
            parts = path.relative_to(folder).with_suffix("").parts
            paths[".".join([package, *parts]).removesuffix(".__init__")] = path
    return {module: imported_by(path, paths) for module, path in paths.items()}


def imported_by(path, modules):
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                names.add(submodule if submodule in modules else node.module)
    return names & modules.keys()


def package_of(module, depth):
    return ".".join(module.split(".")[:depth])


def assert_acyclic(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(f"These import each other: {' -> '.join(reversed(error.args[1]))}")


def test_the_graph_has_the_imports_inside_functions():
    assert "c3g.models.rules.model" in import_graph()["c3g.datasets"]
    assert "c3g.render.picture" in import_graph()["c3g.render.canvas"]


def test_no_modules_import_each_other():
    assert_acyclic(import_graph())


def test_a_layer_imports_only_from_those_below_it():
    height = {f"c3g.{layer}": place for place, layer in enumerate(LAYERS)} | {"c3g": len(LAYERS)}
    unplaced = {package_of(module, 2) for module in import_graph()} - height.keys()
    assert not unplaced, "Give each of these its place in LAYERS."
    upward = [
        f"{module} imports {other}"
        for module, imported in import_graph().items()
        for other in imported
        if height[package_of(other, 2)] > height[package_of(module, 2)]
    ]
    assert not upward


def test_no_search_depends_on_one_that_depends_on_it():
    graph = {search: set() for search in SEARCHES}
    for module, imported in import_graph().items():
        if (search := package_of(module, 3)) in SEARCHES:
            graph[search] |= {package_of(other, 3) for other in imported} & SEARCHES - {search}
    assert_acyclic(graph)


def test_the_searches_know_nothing_of_results():
    for module, imported in import_graph().items():
        if package_of(module, 2) == "c3g.solve":
            assert not {package_of(other, 2) for other in imported} & {
                "c3g.results",
                "c3g.render",
                "c3g.views",
            }


def test_the_wheel_lists_every_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    packages = {module.rpartition(".")[0] for module in import_graph()} - {""}
    assert packages <= set(settings["tool"]["setuptools"]["packages"])
