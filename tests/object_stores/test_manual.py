import pytest

from support.manual import examples, run_example, trips


@pytest.mark.parametrize("example", examples("s3"), ids=str)
def test_an_example_runs(s3, tmp_path, monkeypatch, example):
    s3.write(trips(range(3), 1), key="id")
    for name in ("endpoint_url", "access_key_id", "secret_access_key"):
        monkeypatch.setenv(f"AWS_{name.upper()}", s3.options[name])
    real = {"s3://lake/trips": s3.uri, "http://127.0.0.1:9000": s3.options["endpoint_url"]}
    real |= {f'"{name}": "..."': f'"{name}": "{value}"' for name, value in s3.options.items()}
    run_example(example, tmp_path, real)
