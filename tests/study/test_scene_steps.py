"""The steps that the scenes' experiments share, on a model worked by hand."""

from types import SimpleNamespace

import numpy as np

from lmvlib.study.scene_steps import significant_codewords


def test_significant_codewords_are_the_fewest_that_hold_90_percent():
    model = SimpleNamespace(
        theta_=np.array([[9.0, 1.0], [2.0, 2.0]]),
        beta_=np.array([[0.0, 0.3, 0.7, 0.0], [0.6, 0.1, 0.0, 0.3]]),
    )
    # The categories' probabilities are (.06, .28, .63, .03) and (.3, .2, .35, .15).
    assert significant_codewords(model).tolist() == [
        [False, True, True, False],
        [True, True, True, True],
    ]
