"""pyproject.toml declares the libraries that the source imports, and no others."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def imported_modules():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield node.module


def test_the_imported_libraries_are_the_declared_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["dask"]
    declared = {canonicalize_name(Requirement(line).name) for line in requirements}

    packages = {module.partition(".")[0] for module in imported_modules()}
    packages -= {*sys.stdlib_module_names, "linkwood"}
    providers = packages_distributions()
    imported = {canonicalize_name(providers.get(name, [name])[0]) for name in packages}
    assert imported == declared
