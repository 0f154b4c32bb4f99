import time


def wait_until(condition, timeout_seconds=120):
    """The condition's first true value. The timeout only stops a hang."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value
