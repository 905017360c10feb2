"""One risk from two views of a lesion."""

import math
from dataclasses import dataclass

from bussie.readings.log_odds import logit, sigmoid
from bussie.readings.risk import LOW_LIMIT

SHARP_ODDS_RATIO = 10
_JUST_FLAGGED = 1.25 * LOW_LIMIT


@dataclass(frozen=True)
class TwoViewRule:
    """A line in the mean of the views' log-odds and the gap between them.

    The defaults give the higher risk, which stands for a model that has no fitted rule.
    """

    mean_weight: float = 1.0
    gap_weight: float = 0.5
    intercept: float = 0.0
    pairs: int = 0
    """How many lesions it was fitted on."""

    def __call__(self, first: float, second: float) -> float:
        """A pair is low only if both views are: one reassuring plane clears no lesion."""
        higher = max(first, second)
        if not self.pairs:
            return higher
        a, b = logit(first), logit(second)
        line = self.mean_weight * (a + b) / 2 + self.gap_weight * abs(a - b) + self.intercept
        risk = float(sigmoid(line))
        return risk if higher <= LOW_LIMIT else max(risk, min(higher, _JUST_FLAGGED))


def disagree_sharply(first: float, second: float) -> bool:
    gap = float(abs(logit(first) - logit(second)))
    return max(first, second) > LOW_LIMIT and gap > math.log(SHARP_ODDS_RATIO)
