"""Parquet files that tests need and that the oldest pyarrow has no setting for."""

import pickle
import subprocess
import sys

_WRITE = """
import pickle, sys, pyarrow.parquet
rows, file, settings = pickle.load(sys.stdin.buffer)
pyarrow.parquet.write_table(rows, file, **settings)
"""


def pages_of(rows):
    """Settings of write_table that end a page after so many values."""
    return {"write_batch_size": rows, "data_page_size": 1}


def write_with_bloom_filters(rows, file, filters, **settings):
    """By the pyarrow of the virtual environment, even if PYTHONPATH has put an older one before it."""
    given = pickle.dumps((rows, file, settings | {"bloom_filter_options": filters}))
    subprocess.run([sys.executable, "-I", "-c", _WRITE], input=given, check=True)
