import pytest

import lakedex
from support.manual import examples, run_example


@pytest.mark.parametrize("example", examples("hive"), ids=str)
def test_an_example_runs(hive, tmp_path, example):
    (tmp_path / "nightly.sql").write_text("SHOW DATABASES;")
    with lakedex.connect(hive.uri) as db:
        db.sql("CREATE DATABASE IF NOT EXISTS sales")
    run_example(example, tmp_path, {"thrift://host:9083": hive.uri})
