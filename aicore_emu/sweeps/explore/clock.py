"""Sharing out the time of an exploration. With no limit in seconds, nothing is ever late."""

import math
import time

_SHARE_TO_SEARCH = 0.9
"""The rest is for the last values, and for shrinking."""
_LEAST_SHARE_TO_SEARCH, _LEAST_SHARE_OF_A_LESSON = 0.25, 0.05
LEAST_SECONDS_TO_LEARN = 8
"""However short the search is, since what it learns decides which failures count."""
_LEAST_SECONDS_TO_COMPARE = 2
_SECONDS_TO_JUDGE = 10
"""Past the time, if need be, since a finding that is not shrunk is of far less use."""


class Clock:
    """Each phase sets the time after which no case starts."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._started = self._ready = time.monotonic()
        self._share, self._due = 0.0, math.inf

    def note_ready(self) -> None:
        """What no search can do without has been built, which may have taken all the time."""
        self._ready = time.monotonic()

    @property
    def spent(self) -> float:
        return time.monotonic() - self._started

    @property
    def _end(self) -> float:
        return max(self._started + self.seconds, self._ready + self.seconds / 2)

    @property
    def _end_of_search(self) -> float:
        is_endless = self.seconds == math.inf
        return math.inf if is_endless else self._end - (1 - _SHARE_TO_SEARCH) * self.seconds

    @property
    def _deadline(self) -> float:
        if not self._share:
            return self._due
        span = max(self._end - self._ready, LEAST_SECONDS_TO_LEARN)
        return max(self._due, self._ready + self._share * span)

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    @property
    def last_moment(self) -> float | None:
        """The `time.time()` at which a worker gives up. A build may outlast its lesson."""
        left = max(self._deadline, self._end_of_search) - time.monotonic()
        return time.time() + left if left < math.inf else None

    def learn_until(self, share: float) -> None:
        self._share = share
        self._due = time.monotonic() + _LEAST_SHARE_OF_A_LESSON * self.seconds

    def search(self) -> None:
        self._allow(self._end_of_search, _LEAST_SHARE_TO_SEARCH * self.seconds)

    def compare(self) -> None:
        self._allow(self._end, _LEAST_SECONDS_TO_COMPARE)

    def judge(self) -> None:
        self._allow(self._end + _SECONDS_TO_JUDGE, _SECONDS_TO_JUDGE)

    def _allow(self, until: float, least_seconds: float) -> None:
        self._share, self._due = 0, max(until, time.monotonic() + least_seconds)
