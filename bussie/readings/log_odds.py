"""Between risks and log-odds, in double precision. A risk of 0 or 1 gets finite log-odds."""

from typing import Any

import numpy as np
from scipy import special

_EPSILON = 1e-12


def logit(probability: Any) -> Any:
    return special.logit(np.clip(np.asarray(probability, np.float64), _EPSILON, 1 - _EPSILON))


def sigmoid(log_odds: Any) -> Any:
    return special.expit(np.asarray(log_odds, np.float64))
