"""Prints, as a CMake list, where an installed `lakedex` command should look for the libraries in its package."""

import os
import sysconfig

# The package is in the command's environment under any of pip's schemes, or beside it after `pip install --target`.
folders = ["$ORIGIN/.."]
for scheme in sysconfig.get_scheme_names():
    if scheme.startswith("posix"):
        paths = sysconfig.get_paths(scheme)
        folders.insert(0, "$ORIGIN/" + os.path.relpath(paths["platlib"], paths["scripts"]))
folders.append("$ORIGIN/../..")  # Within the wheel itself, where auditwheel looks.
print(";".join(f"{folder}/lakedex/lib" for folder in dict.fromkeys(folders)))
