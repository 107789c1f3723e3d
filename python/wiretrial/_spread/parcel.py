"""Files as bytes, since workers share no file system with the caller."""

import io
import os
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def of_order(order: Mapping[str, Any]) -> tuple[bytes, str]:
    """Its files, and where among them the working folder is, so that relative paths hold."""
    files: list[dict[str, str]] = order["files"]
    paths = [os.path.abspath(it["path"]) for it in files]
    # A link is sent as a link, and what it leads to as a file: both names count when it is read.
    real = [os.path.realpath(it["path"]) for it in files]
    folders = [os.path.abspath(it) for it in (os.curdir, *order["folders"])]
    root = os.path.commonpath([*folders, *map(os.path.dirname, paths + real)])
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", dereference=True) as archive:
        for folder in folders:
            entry = tarfile.TarInfo(os.path.relpath(folder, root))
            entry.type, entry.mode = tarfile.DIRTYPE, 0o700
            archive.addfile(entry)
        for path, file in dict(zip(real, files, strict=True)).items():
            entry = archive.gettarinfo(path, os.path.relpath(path, root))
            content = file["text"].encode() if "text" in file else Path(path).read_bytes()
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for path, target in dict(zip(paths, real, strict=True)).items():
            if path != target:
                link = tarfile.TarInfo(os.path.relpath(path, root))
                link.type = tarfile.SYMTYPE
                link.linkname = os.path.relpath(target, os.path.dirname(path))
                archive.addfile(link)
    return buffer.getvalue(), os.path.relpath(os.getcwd(), root)


def of_folder(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        archive.add(folder, ".")
    return buffer.getvalue()


def unpack(parcel: bytes, folder: str | Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(parcel)) as archive:
        # Python has it from 3.11.4.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
