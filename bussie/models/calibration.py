"""Platt scaling: a straight line in log-odds from a model's score to a risk."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from bussie.readings.log_odds import logit, sigmoid


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    slope: float = Field(default=1.0, ge=0, le=1e6)
    intercept: float = 0.0

    @classmethod
    def fit(cls, scores: np.ndarray, is_cancer: np.ndarray) -> "Calibration":
        """Fit to out-of-fold scores. Platt's soft targets keep a small set from certainty."""
        from scipy.optimize import minimize

        x, cancers, others = logit(scores), is_cancer.sum(), (~is_cancer).sum()
        target = np.where(is_cancer, (cancers + 1) / (cancers + 2), 1 / (others + 2))

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            z = line[0] * x + line[1]
            error = sigmoid(z) - target
            return np.sum(np.logaddexp(0, z) - target * z), np.array([error @ x, error.sum()])

        # A negative slope would turn the model's ranking upside down.
        line = minimize(loss, [0.5, 0.0], jac=True, bounds=[(0, None), (None, None)]).x
        return cls(slope=line[0], intercept=line[1])

    def __call__(self, scores: Any) -> Any:
        return sigmoid(self.slope * logit(scores) + self.intercept)

    def then(self, second: "Calibration") -> "Calibration":
        return Calibration(
            slope=second.slope * self.slope,
            intercept=second.slope * self.intercept + second.intercept,
        )
