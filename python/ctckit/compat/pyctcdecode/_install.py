"""Answering to the names `pyctcdecode` and `kenlm`, for code that cannot be changed."""

import importlib
import sys

from . import _kenlm

_MODULES = ("", ".alphabet", ".constants", ".decoder", ".language_model")


def install() -> None:
    """Make `import pyctcdecode` give this package, in this process. A second call does no harm.

    Where kenlm is not installed, `import kenlm` then gives a stand-in that has only `Model`:
    without that module, the pipeline of transformers would leave the language model out.

    Raises:
        RuntimeError: If the real pyctcdecode is already imported. Nothing changes then.
    """
    ours = {f"pyctcdecode{name}": sys.modules[f"{__package__}{name}"] for name in _MODULES}
    if sys.modules.get("pyctcdecode") not in (None, ours["pyctcdecode"]):
        raise RuntimeError(
            "the real pyctcdecode is already imported, and code that holds its classes would go on "
            "using them: call install() before anything imports it"
        )
    try:
        importlib.import_module("kenlm")
    except ImportError:
        ours["kenlm"] = _kenlm
    sys.modules.update(ours)
    # transformers remembers that a package was missing.
    checks = sys.modules.get("transformers.utils.import_utils")
    for name in ("is_pyctcdecode_available", "is_kenlm_available"):
        if forget := getattr(getattr(checks, name, None), "cache_clear", None):
            forget()
