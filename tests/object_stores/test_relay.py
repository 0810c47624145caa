"""The relay that the benchmark counts round trips with."""

from concurrent.futures import ThreadPoolExecutor

from bench import s3 as services
from bench.relay import Relay, round_trips


def test_it_tells_requests_in_series_from_those_side_by_side(s3, server_port):
    content = bytes(range(256)) * 10_000
    s3.put("object", content)
    with Relay(server_port, delay_seconds=0.3) as relay:
        file = services.file_system(relay.port).open_input_file(f"{s3.key}/object")
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda _: file.read_at(len(content), 0), range(4))) == [content] * 4
        assert file.read_at(2, 7) == content[7:9]
    assert (len(relay.exchanges), round_trips(relay.exchanges)) == (6, 3)
    assert relay.exchanges[-1].describe().endswith("table/object bytes=7-8")
    assert 0 < sum(exchange.bytes_down for exchange in relay.exchanges) - 4 * len(content) < 10_000
    assert all(exchange.end - exchange.start >= 0.3 for exchange in relay.exchanges)
