"""Libraries that only some features need."""

import importlib
from typing import Any

from exactsig.errors import Unsupported


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise Unsupported(f'this needs {package}: pip install "exactsig[{extra}]"') from None
