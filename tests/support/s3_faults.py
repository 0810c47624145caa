"""The ways in which a request to S3 can fail, for the proxy to play."""

from bench.s3 import Answer

SLOW_DOWN = Answer(503, b"<Error><Code>SlowDown</Code><Message>Reduce your request rate.</Message></Error>", {})


def cut(forward):
    answer = forward()
    answer.is_cut = bool(answer.body)
    return answer


FAULTS = {
    "503": lambda forward: SLOW_DOWN,
    "dropped": lambda forward: None,
    "landed, then dropped": lambda forward: forward() and None,
    "landed, then 503": lambda forward: forward() and SLOW_DOWN,
    "cut short": cut,
}
INSIDE_A_200 = {
    "error": b"<Error><Code>ServiceUnavailable</Code></Error>",
    "blank": b'<?xml version="1.0" encoding="UTF-8"?>\n  ',
    "nothing": b"",
}


def fail_each_once(fault):
    """For the proxy's `meddle`: every request meets the fault, and gets through when it is sent again."""
    failed = set()

    def meddle(request, forward):
        call = (request.method, request.path, request.headers.get("range"))
        if call in failed:
            failed.remove(call)
            return forward()
        failed.add(call)
        return fault(forward)

    return meddle
