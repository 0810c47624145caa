"""Prints, as a CMake list, where an installed `lakedex` command should look for the libraries in Python packages."""

import os
import site
import sys
import sysconfig

# Beside the command: in the same environment under any of pip's schemes, or after `pip install --target`.
folders = ["$ORIGIN/.."]
for scheme in sysconfig.get_scheme_names():
    if scheme.startswith("posix"):
        paths = sysconfig.get_paths(scheme)
        folders.append("$ORIGIN/" + os.path.relpath(paths["platlib"], paths["scripts"]))
# An environment may also borrow its packages from the interpreter that it was made from.
folders += site.getsitepackages([sys.base_prefix])
print(";".join(f"{folder}/{package}" for package in ("pyarrow", "lakedex") for folder in dict.fromkeys(folders)))
