"""Runs the program in codecs.cc, which `make bench` builds."""

import os
import subprocess
from pathlib import Path

from bench.measure import Settings


def run_codecs(settings: Settings) -> None:
    subprocess.run([Path(os.environ.get("LAKEDEX_BUILD", "build/release"), "bench/lakedex_codecs")], check=True)
