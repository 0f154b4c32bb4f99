import time


def wait_until(condition, timeout_seconds=120, pause_seconds=0.05):
    """The condition's first true value. The timeout only stops a hang."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Not true after {timeout_seconds} seconds: {condition}")
        time.sleep(pause_seconds)
    return value
