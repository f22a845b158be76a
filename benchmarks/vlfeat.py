"""VLFeat's dense SIFT, the fastest that we found, called through ctypes."""

import ctypes
import ctypes.util
from functools import cache

import numpy as np


@cache
def library() -> ctypes.CDLL:
    """The system's VLFeat."""
    if (path := ctypes.util.find_library("vl")) is None:
        raise ImportError("VLFeat is not installed: Debian calls it libvlfeat-dev")
    vl = ctypes.CDLL(path)
    vl.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
    return vl


class _Filter(ctypes.Structure):
    """The first fields of VlDsiftFilter in dsift.h, whose accessors are all inline."""

    _fields_ = [
        ("geometry", ctypes.c_int * 13),
        ("use_flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("n_frames", ctypes.c_int),
        ("n_features", ctypes.c_int),
        ("frames", ctypes.c_void_p),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    ]


def dense_sift(image: np.ndarray, cell: int, n_patches: float) -> np.ndarray:
    """(n, 128) descriptors of a float32 image, on the grid nearest to `n_patches`.

    A patch is four cells wide. It has the flat window, which is VLFeat's fast one.
    """
    vl, (height, width) = library(), image.shape
    if min(height, width) <= 3 * cell:
        return np.empty((0, 128), np.float32)
    room = (width - 3 * cell) * (height - 3 * cell)
    step = max(round(np.sqrt(room / n_patches)), 1)
    pointer = vl.vl_dsift_new_basic(width, height, step, cell)
    sift = pointer.contents
    sift.use_flat_window = 1
    vl.vl_dsift_process(pointer, image.ctypes.data_as(ctypes.c_void_p))
    descriptors = np.ctypeslib.as_array(sift.descriptors, (sift.n_frames, 128)).copy()
    vl.vl_dsift_delete(pointer)
    return descriptors
