"""A downloader for pooch that reuses its connections, and waits when it is told to."""

import threading
from typing import Any

import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

TIMEOUT = 30  # seconds of silence
WAITS = 5  # for one file
USUAL_WAIT, LONGEST_WAIT = 60, 600  # seconds; the first is for a host that names none


class Downloader(requests.Session):
    """pooch's own opens a connection for each file, and ignores Retry-After.

    urllib3 could do the waiting, but in a thread Ctrl-C would not end it.
    """

    def __init__(self, progress: bool = False) -> None:
        super().__init__()
        self.progress, self.closed = progress, threading.Event()

    def __call__(self, url: str, file: str, _: Any = None) -> None:
        """Write the contents of `url` to `file`."""
        with self._answer(url) as response, open(file, "wb") as output:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            hidden = not self.progress
            with tqdm(total=size, unit="B", unit_scale=True, disable=hidden) as bar:
                for chunk in response.iter_content(2**16):
                    bar.update(output.write(chunk))

    def close(self) -> None:
        """Also end the waits of other threads."""
        self.closed.set()
        super().close()

    def _answer(self, url: str) -> requests.Response:
        for waits_left in range(WAITS, -1, -1):
            response = self.get(url, stream=True, timeout=TIMEOUT)
            if (seconds := _wait_asked(response)) is None:
                return response
            response.close()
            if seconds > LONGEST_WAIT or not waits_left:
                break
            tqdm.write(f"  The host is busy, and asks us to wait {seconds:.0f} s")
            if self.closed.wait(seconds):
                break
        # Not one of requests' errors, which pooch would retry at once.
        raise OSError(f"{url}: the host is busy, and asks us to wait {seconds:.0f} s")


def _wait_asked(response: requests.Response) -> float | None:
    """The seconds for which the host wants no request, if it says so."""
    if response.status_code not in (429, 503):
        return None
    try:
        return Retry().parse_retry_after(response.headers["Retry-After"])
    except (KeyError, InvalidHeader):
        return USUAL_WAIT if response.status_code == 429 else None
