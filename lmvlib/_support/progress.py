"""Progress bars that leave the process as they found it."""

from tqdm import std


class tqdm(std.tqdm):
    """tqdm's own, even when hidden, starts a thread and fixes the start method."""

    monitor_interval = 0
    _lock = std.TqdmDefaultWriteLock.th_lock
