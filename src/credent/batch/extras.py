"""The libraries that are installed only on request."""

from __future__ import annotations

from importlib import import_module

from credent.errors import CredentError

_LIBRARIES = {"frames": ("numpy", "pyarrow", "narwhals"), "dask": ("distributed",)}


def require(extra: str, job: str) -> None:
    for library in _LIBRARIES[extra]:
        try:
            import_module(library)
        except ModuleNotFoundError:
            raise CredentError(
                f'{job} needs the {extra} extra, for {library}: run pip install ".[{extra}]" in a'
                f' checkout, or pip install "credent[{extra}] @ git+URL" with its git URL'
            ) from None
