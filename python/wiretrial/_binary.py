"""Finds the `wiretrial` executable that was installed with this package."""

import os
import sys

_NAME = "wiretrial.exe" if sys.platform == "win32" else "wiretrial"


def find_binary() -> str:
    """WIRETRIAL_BINARY, else this package's own. One on PATH could be of another version."""
    if chosen := os.environ.get("WIRETRIAL_BINARY"):
        return os.path.abspath(chosen)
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # This finds it in a virtual environment without the cost of importing `sysconfig`.
    usual = os.path.normpath(os.path.join(packages, "..", "..", "..", "bin", _NAME))
    if os.path.basename(packages) == "site-packages" and os.path.isfile(usual):
        return usual

    import sysconfig

    folders = [
        os.path.join(packages, "bin"),  # pip install --target
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
    ]
    for folder in folders:
        if os.path.isfile(path := os.path.join(folder, _NAME)):
            return path

    from ._errors import BackendError

    raise BackendError(
        f"the {_NAME} executable is in none of {', '.join(folders)}: "
        "install the package again, or set WIRETRIAL_BINARY to its path"
    )
