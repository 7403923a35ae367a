"""Writes a new plugin package, ready to install."""

import re
from importlib.metadata import distributions
from pathlib import Path

import jinja2

from rulepeak.errors import FileError, ParameterError
from rulepeak.files import write_files
from rulepeak.registry import default_registry
from rulepeak.specs import PLUGIN_API, SPEC_TYPES, PluginKind


def write_scaffold(folder: Path, kind: PluginKind) -> None:
    """Write a package whose distribution and plugin both take the folder's name."""
    name = folder.name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise ParameterError(f"Name a plugin with letters, digits, - and _, unlike {name!r}.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FileError(f"{folder} already exists. Choose another name, or remove it.")
    rivals = [plugin.spec.name for plugin in default_registry().plugins(SPEC_TYPES[kind])]
    if name.lower() in rivals or any(distributions(name=name)):
        raise ParameterError(f"An installed {kind} or package is called {name!r}. Choose another.")
    words = re.split("[-_]", name)
    module = "_".join([*words, "plugin"]).lower()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    context = {
        "name": name,
        "kind": kind,
        "module": module,
        "class_name": "".join(word.capitalize() for word in [*words, kind]),
        "api": PLUGIN_API,
    }
    templates = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": "hook",
        f"src/{module}/{kind}.py": kind,
        f"tests/test_{module}.py": "test",
    }
    write_files(
        {
            folder / path: environment.get_template(f"{template}.jinja").render(context)
            for path, template in templates.items()
        }
    )
