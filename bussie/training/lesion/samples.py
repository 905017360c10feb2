"""The judge's training samples: true lesions, decoys, and what held-out finders proposed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bussie.models.lesion import views
from bussie.models.lesion.candidates import Overview, TokensOf, decode, find_candidates
from bussie.models.lesion.decoder import Decoder
from bussie.models.lesion.features import Pooled, close_up_regions, context_regions
from bussie.scans.geometry import dice, resize
from bussie.training.lesion.examples import Examples, load_tokens

MIN_LESION_DICE = 0.25


@dataclass(frozen=True)
class Sample:
    scan: int
    features: np.ndarray
    is_lesion: bool
    is_main: bool
    """It shows the lesion that the scan's label is about."""
    is_augmented: bool = False
    cues: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Empty unless a finder proposed it."""


def proposed(
    at: int, own: Examples, finder: Decoder, refiner: Decoder, tokens_of: TokensOf
) -> list[Sample]:
    samples = []
    for found in find_candidates(Overview.of(own.grey, tokens_of), [finder], refiner, tokens_of):
        overlaps = [dice(found.mask, lesion) for lesion in own.lesions] or [0.0]
        samples.append(
            Sample(
                at,
                found.features,
                max(overlaps) > MIN_LESION_DICE,
                overlaps[0] > 0.5,
                cues=found.cues,
            )
        )
    return samples


def given(at: int, own: Examples, refiner: Decoder) -> Sequence[Sample]:
    """The true lesion and the decoys, with the refiner's outlines, as they will be in use."""
    samples = []
    for copy, example in enumerate([e for e in own.close_ups if e.is_main] + own.decoys):
        tokens, overview = load_tokens(example.tokens)[1:], own.overviews[copy % 3]
        belief = decode(refiner, tokens, example.pixels, example.box, example.window)
        inside = resize(belief, *example.pixels.shape) >= min(0.5, belief.max() / 2)
        target = views.small(inside.astype(np.uint8) * 255)
        features = [
            Pooled(tokens, close_up_regions(target)).features,
            Pooled(load_tokens(overview.tokens)[1:], context_regions(overview.target)).features,
        ]
        samples.append(
            Sample(at, np.concatenate(features), example.is_main, example.is_main, copy > 0)
        )
    return samples
