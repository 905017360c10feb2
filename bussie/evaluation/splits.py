"""Folds."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, train_test_split


def grouped_folds(strata: np.ndarray, groups: np.ndarray, count: int, *, seed: int) -> np.ndarray:
    """A fold number from 1 for each scan. A group is never split; strata are spread evenly."""
    count = min(count, len(np.unique(groups)), np.unique(strata, return_counts=True)[1].max())
    folds = np.zeros(len(strata), int)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for number, (_, held) in enumerate(splitter.split(strata, strata, groups), start=1):
            folds[held] = number
    return folds


def random_folds(labels: np.ndarray, count: int, *, seed: int) -> np.ndarray:
    """Stratified folds that ignore groups, as the papers' do."""
    return grouped_folds(labels, np.arange(len(labels)), count, seed=seed)


def random_70_15_15(labels: np.ndarray, *, seed: int) -> list[np.ndarray]:
    """Positions of the training, validation and test scans, stratified."""
    everything = np.arange(len(labels))
    train, rest = train_test_split(everything, train_size=0.7, stratify=labels, random_state=seed)
    return [
        train,
        *train_test_split(rest, train_size=0.5, stratify=labels[rest], random_state=seed),
    ]
