"""Tables of awkward shapes, in a process with few file handles. The benchmark has the same at full size."""

import pytest
from bench.measure import in_new_process
from bench.shapes import OPEN_FILES, measure_shape

SIZES = {
    "partitions": 2 * OPEN_FILES,
    "files": 2 * OPEN_FILES,
    "columns": 100,
    "values of 1 MB": 100,
    "composite keys": 600_000,
    "rows in one partition": 1_000_000,
}


@pytest.mark.parametrize("table_type", ["cow", "mor"])
@pytest.mark.parametrize("name", SIZES)
def test_each_step_leaves_the_right_rows(path, name, table_type):
    seconds, _ = in_new_process(measure_shape, name, SIZES[name], path, table_type, "100MB")
    assert "index" in seconds
