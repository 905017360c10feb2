"""Fit the classifier's calibration and limits, on spots whose scores come from parts that were not
trained on their scans."""

import numpy as np
import pandas as pd

from bussie.models.calibration import Calibration
from bussie.models.lesion.classifier import Limits, concern
from bussie.models.lesion.heads import apply
from bussie.readings.log_odds import sigmoid
from bussie.training.lesion.probes import fit_head

CANCER_SHARES = np.full(5, 0.2)
"""Not fitted: weights that suit the hospitals at hand need not suit the next."""
# The limits leave a margin: at another hospital about twice as many normal scans pass them.
NORMALS_OUTLINED, NORMALS_MARKED = 0.05, 0.3
CANCERS_PASSED_OVER = 0.005
DEFAULT_LIMITS = Limits(outline=0.7, doubt=0.05, unseen=0.01)
_MIN_NORMALS = 20


def fit_classifier(
    spots: pd.DataFrame,
    cancer_scores: np.ndarray,
    lesion_scores: np.ndarray,
    *,
    lesion: np.ndarray | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[np.ndarray, np.ndarray, Limits]:
    """The heads on the cancer scores and on the lesion scores, and the limits.

    `lesion` is a head to keep. `limits` stand where there are too few normal scans to set them.
    """
    if lesion is None:
        lesion = fit_head(lesion_scores, spots["is_lesion"].to_numpy(), c=1.0)
    spots = spots.assign(
        presence=sigmoid(apply(lesion, lesion_scores)[:, 0]), score=cancer_scores @ CANCER_SHARES
    )
    has_normals = len(normals := _highest(spots, "presence", "normal")) >= _MIN_NORMALS
    if has_normals:
        outline = np.clip(normals.quantile(1 - NORMALS_OUTLINED), 0.5, 0.9)
        limits = limits._replace(outline=float(outline))

    # Fitted to the scan's label, so that a risk also covers a cancer that was not outlined.
    shown = spots[spots["presence"] > limits.outline].sort_values("score").groupby("scan").last()
    line = Calibration.fit(sigmoid(shown["score"]), shown["label"].to_numpy() == "malignant")
    cancer = np.append(line.slope * CANCER_SHARES, line.intercept)[None]

    spots["concern"] = concern(spots["presence"], line(sigmoid(spots["score"])))
    if has_normals:
        limits = limits._replace(doubt=_doubt_limit(spots), unseen=_unseen_share(spots, shown))
    return cancer, lesion, limits


def _doubt_limit(spots: pd.DataFrame) -> float:
    """Leave most normal scans unmarked, unless that would pass over too many cancers."""
    return min(
        float(_highest(spots, "concern", "normal").quantile(1 - NORMALS_MARKED)),
        float(_highest(spots, "concern", "malignant").quantile(CANCERS_PASSED_OVER)),
    )


def _unseen_share(spots: pd.DataFrame, shown: pd.DataFrame) -> float:
    bare = spots[~spots["scan"].isin(shown.index)].groupby("scan")
    is_unseen = (bare["label"].first() == "malignant") & ~bare["is_lesion"].any()
    return float((is_unseen.sum() + 1) / (len(is_unseen) + 2))


def _highest(spots: pd.DataFrame, column: str, label: str) -> pd.Series:
    return spots[spots["label"] == label].groupby("scan")[column].max()
