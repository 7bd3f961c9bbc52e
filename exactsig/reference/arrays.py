"""Named arrays from files and from other libraries. Nothing is ever unpickled."""

import zipfile
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from exactsig.errors import InputError, LimitError
from exactsig.reference.csv_columns import UNNAMED, parse_csv
from exactsig.reference.fields import as_list, as_number, shown
from exactsig.reference.files import MAX_DATA_BYTES, parse_json, parsing, read_text, reading, suffix_of
from exactsig.reference.floats import FLOAT_TYPES, Floats


def read_arrays(path: Path, names: Collection[str]) -> dict[str, Any]:
    """The arrays, or nested lists of text, in a file. `names` help to find the header row of a CSV file.

    A file that holds one array and no name gives it under `UNNAMED`.
    """
    suffix = suffix_of(path, (".npz", ".npy", ".csv", ".json"))
    with reading(path):
        if suffix == ".csv":
            return parse_csv(read_text(path), names)
        return named(parse_json(read_text(path))) if suffix == ".json" else read_numpy(path)


def read_named_array(path: Path, name: str) -> Any:
    arrays = read_arrays(path, [name])
    if name not in arrays and UNNAMED not in arrays:
        raise InputError(f"{path} has no array or column named {name!r}, and more than bare numbers")
    return arrays[name if name in arrays else UNNAMED]


def read_numpy(path: Path) -> dict[str, Any]:
    with path.open("rb") as file, parsing("NumPy file of plain arrays (pickles are never loaded)"):
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {UNNAMED: loaded}
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_DATA_BYTES:
                raise LimitError(f"the arrays are past the limit of {MAX_DATA_BYTES // 2**20} MiB")
        return {name: np.asarray(loaded[name]) for name in loaded.files}


def named(outputs: Any, prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted names. A mapping from indices counts as a list in their order."""
    if not isinstance(outputs, Mapping):
        return {prefix or UNNAMED: outputs}
    if outputs and all(str(key).removeprefix("-").isdecimal() for key in outputs):
        indices = sorted(outputs, key=lambda key: Decimal(str(key)))
        name = prefix or UNNAMED
        return {name: [outputs[k] for k in indices], f"{name}:indices": [str(k) for k in indices]}
    arrays: dict[str, Any] = {}
    for key, inner in outputs.items():
        arrays |= named(inner, f"{prefix}.{key}" if prefix else str(key))
    return arrays


def as_floats(source: Any) -> tuple[Floats, str | None]:
    """A NumPy, JAX or PyTorch array, or nested lists, as float64, with its own float type if it has one."""
    if type(source).__module__.partition(".")[0] == "torch":
        dtype = str(source.dtype).removeprefix("torch.")
        if source.is_complex():
            raise InputError(f"expected real numbers, not {dtype}")
        return np.asarray(source.detach().cpu().double().numpy()), dtype if dtype in FLOAT_TYPES else None
    if not hasattr(source, "dtype"):
        entries = np.array(source, dtype=object)
        floats = np.array(as_list(entries.ravel(), _as_float), dtype=float).reshape(entries.shape)
        first = entries.ravel()[0] if entries.size else None
        return floats, as_floats(first)[1] if hasattr(first, "dtype") else None
    array = np.asarray(source)
    if array.dtype.kind == "V" and array.dtype.name in ("void16", "bfloat16") and not array.dtype.names:
        # np.save keeps bfloat16 as two bare bytes, which are the upper half of a float32.
        array = np.asarray(array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
        return _widened(array), "bfloat16"
    if array.dtype.kind not in "iuf" and not array.dtype.name.startswith("float"):
        raise InputError(f"expected real numbers, not {array.dtype.name}")
    return _widened(array), array.dtype.name if array.dtype.name in FLOAT_TYPES else None


def _widened(array: Any) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(array, dtype=np.float64)


def _as_float(entry: Any) -> float:
    if entry is None or (isinstance(entry, str) and not entry):
        return np.nan
    if isinstance(entry, list | tuple):
        raise InputError("the rows differ in length")
    if isinstance(entry, bool | dict):
        raise InputError(f"expected a number, not {shown(entry)}")
    try:
        return float(entry)
    except (ValueError, TypeError, OverflowError):
        try:
            return float(as_number(entry).to_float("float64"))
        except InputError:
            raise InputError(f"expected a number, not {shown(entry)}") from None
