import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Imported only once the extra is known to be there, or the user has passed one of its objects.
OPTIONAL = {"matplotlib", "pytest", "torch"}


def test_every_imported_library_is_a_dependency():
    """The development tools bring libraries that a user's installation lacks."""
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    declared = {re.split(r"[^\w-]", requirement)[0] for requirement in requirements}
    imported = set()
    for path in [*ROOT.glob("exactsig/**/*.py"), *ROOT.glob("proofs/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    homes = packages_distributions()
    libraries = imported - sys.stdlib_module_names - OPTIONAL - {"exactsig", "proofs"}
    assert "flint" in libraries
    assert {
        name for name in libraries if not declared & {home.replace("_", "-") for home in homes.get(name, [])}
    } == set()
