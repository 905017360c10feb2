"""Fit the judge. Every threshold and calibration comes from inner out-of-fold scores."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from bussie.datasets.cases import Case
from bussie.models.calibration import Calibration, logit, sigmoid
from bussie.models.lesion.judge import Judge, apply
from bussie.training.lesion import workbook
from bussie.training.lesion.samples import Sample

MALIGNANCY_C, VERIFIER_C, DESCRIPTOR_C = 1e-3, 1e-4, 1e-3
# Features are 6 regions × 3 blocks × 384. The early block travels best between scanners, so it is
# regularised least.
BLOCK_GAINS = np.tile(np.repeat(np.array([1, 0.6, 0.4], np.float32), 384), 6)
# The verifier sees only the close-up's lesion and margin: the finders have judged the context.
VERIFIER_GAINS = np.repeat(np.array([1, 1, 0, 0, 0, 0], np.float32), 1152)
AUGMENTED_WEIGHT = 0.3
NORMALS_OUTLINED = 0.10
_MIN_NORMALS, _MIN_DESCRIBED = 20, 40


def fit_judge(
    samples: Sequence[Sample], cases: Sequence[Case], folds: np.ndarray
) -> tuple[Judge, dict[str, list[str]]]:
    """The judge, and the words that each of its descriptor heads chooses from."""
    scans = np.array([sample.scan for sample in samples])
    labels, folds = np.array([cases[at].label for at in scans]), folds[scans]
    flags = [(s.is_lesion, s.is_main, s.is_augmented, s.cues.size > 0) for s in samples]
    is_lesion, is_main, is_augmented, is_proposed = np.array(flags).T
    features = np.array([sample.features for sample in samples])
    mean, gain = features[is_main].mean(axis=0), 1 / (features[is_main].std(axis=0) + 1e-6)
    features -= mean

    weights = is_main * np.where(is_augmented, AUGMENTED_WEIGHT, 1)
    malignancy, cancer_odds = _cross_fit(
        features, gain * BLOCK_GAINS, labels == "malignant", weights, folds, MALIGNANCY_C
    )
    verifier, lesion_odds = _cross_fit(
        features, gain * VERIFIER_GAINS, is_lesion, np.ones(len(scans)), folds, VERIFIER_C
    )
    cues = np.column_stack([lesion_odds[is_proposed], [s.cues for s in samples if s.cues.size]])
    presence = _fit_head(cues, 1 / (cues.std(axis=0) + 1e-3), is_lesion[is_proposed], 1.0)

    spots = pd.DataFrame({"scan": scans, "label": labels, "odds": cancer_odds})[is_proposed]
    spots = spots.assign(is_lesion=is_lesion[is_proposed], presence=apply(presence, cues)[:, 0])
    normals = spots[spots["label"] == "normal"].groupby("scan")["presence"].max()
    if len(normals) >= _MIN_NORMALS:
        limit = np.clip(normals.quantile(1 - NORMALS_OUTLINED), -0.5, 1.5)
        presence[:, -1] -= limit
        spots["presence"] -= limit
    line, missed = _calibrate(spots)
    malignancy *= line.slope
    malignancy[:, -1] += line.intercept

    heads, words = {}, {}
    for name in workbook.LEARNED_DESCRIPTORS:
        truth = np.array([workbook.descriptor_of(cases[at], name) or "" for at in scans])
        known = is_main & (truth != "")
        if len(set(scans[known])) >= _MIN_DESCRIBED and len(set(truth[known])) > 1:
            words[name] = sorted(set(truth[known].tolist()))
            heads[name] = _fit_descriptor(features[known], gain * BLOCK_GAINS, truth[known])
    return Judge(mean, malignancy, verifier, presence, missed, heads), words


def _calibrate(spots: pd.DataFrame) -> tuple[Calibration, np.ndarray]:
    """The line for outlined lesions, and `Judge.missed`.

    Both are fitted to the scan's label, so a risk also covers a cancer that was not outlined.
    """
    shown = spots[spots["presence"] > 0].sort_values("odds").groupby("scan").last()
    line = Calibration.fit(sigmoid(shown["odds"]), shown["label"].to_numpy() == "malignant")
    hidden = spots[~spots["scan"].isin(shown.index)].sort_values("presence").groupby("scan").last()
    is_missed = hidden["label"].to_numpy() == "malignant"
    # Either the best spot is the cancer after all, or the cancer lies where no finder looked. The
    # spot's looks say nothing of the second, so that chance is a floor under every such risk.
    is_unseen = is_missed & ~hidden["is_lesion"].to_numpy()
    seen = hidden[~is_unseen]
    offsets = logit(line(sigmoid(seen["odds"])))
    doubt = Calibration.fit(sigmoid(seen["presence"]), is_missed[~is_unseen], offsets=offsets)
    shares = [(cancers.sum() + 1) / (len(hidden) + 2) for cancers in (is_unseen, is_missed)]
    return line, np.array([doubt.slope, doubt.intercept, *shares])


def _cross_fit(
    features: np.ndarray,
    gain: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    c: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the folds' heads, and each sample's score from the head that did not see it."""
    heads, scores = [], np.empty(len(truth))
    for fold in np.unique(folds):
        held = folds == fold
        used = (weights > 0) & ~held
        heads.append(_fit_head(features[used], gain, truth[used], c, weights[used]))
        scores[held] = apply(heads[-1], features[held])[:, 0]
    return np.mean(heads, axis=0), scores


def _fit_head(
    features: np.ndarray,
    gain: np.ndarray,
    truth: np.ndarray,
    c: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Logistic regression on `features * gain`, as a head on `features`."""
    used = gain > 0
    if len(set(truth)) == 1:  # a small, easy set may have no false proposal
        return np.append(np.zeros(len(gain)), np.log(len(truth) + 1) * (1 if truth[0] else -1))[
            None
        ]
    fitted = LogisticRegression(C=c, tol=1e-3, max_iter=300).fit(
        features[:, used] * gain[used], truth, weights
    )
    head = np.zeros((len(fitted.coef_), len(gain) + 1), np.float32)
    head[:, np.flatnonzero(used)], head[:, -1] = fitted.coef_ * gain[used], fitted.intercept_
    return head


def _fit_descriptor(features: np.ndarray, gain: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """One output for each word. Rare words weigh more, or they would never be suggested."""
    counts = Counter(truth)
    weights = np.array([counts[word] ** -0.5 for word in truth])
    head = _fit_head(features, gain, truth, DESCRIPTOR_C, weights / weights.mean())
    return np.vstack([-head, head]) if len(head) == 1 else head
