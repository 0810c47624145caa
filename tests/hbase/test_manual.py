import pytest

from support.manual import examples, run_example


@pytest.mark.parametrize("example", examples("hbase"), ids=str)
def test_an_example_runs(hbase, options, tmp_path, example):
    run_example(example, tmp_path, {"zk1,zk2,zk3": f"127.0.0.1:{hbase.port}", "trip_keys": "keys"})
    assert len(hbase.rows("keys")) == 100
