"""Fit a finder or a refiner on cached tokens."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from bussie.models.lesion.decoder import Decoder
from bussie.models.lesion.views import box_map
from bussie.scans.geometry import Box, resize
from bussie.training.cache import Cache, digest
from bussie.training.lesion.augment import jitter
from bussie.training.lesion.examples import Example

EPOCHS, MIN_STEPS, BATCH = 3, 120, 12
LEARNING_RATE, WEIGHT_DECAY, CHANNEL_DROPOUT = 3e-3, 0.05, 0.15


def fit_decoder(examples: Sequence[Example], scale: int, cache: Cache, *, seed: int) -> Decoder:
    torch.manual_seed(seed)
    decoder = Decoder(scale)
    settings = repr((decoder, seed, EPOCHS, MIN_STEPS, BATCH, LEARNING_RATE, CHANNEL_DROPOUT))
    key = digest(settings, [e.tokens.name for e in examples], *(e.target for e in examples))
    fitted = cache.get("decoder", key, lambda: _fit(decoder, examples, np.random.default_rng(seed)))
    vector_to_parameters(torch.tensor(fitted), decoder.parameters())
    return decoder.eval().requires_grad_(False)


def _fit(decoder: Decoder, examples: Sequence[Example], rng: np.random.Generator) -> np.ndarray:
    steps = max(EPOCHS * len(examples) // BATCH, MIN_STEPS)
    passes = math.ceil(steps * BATCH / len(examples))
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(passes)])
    optimiser = torch.optim.AdamW(decoder.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.12)
    for batch in order[: steps * BATCH].reshape(steps, BATCH):
        parts = zip(*(_sample(examples[at], decoder.scale, rng) for at in batch), strict=True)
        tokens, pixels, boxes, targets = (torch.from_numpy(np.stack(part)) for part in parts)
        kept = (torch.rand(BATCH, 1, tokens.shape[2]) > CHANNEL_DROPOUT) / (1 - CHANNEL_DROPOUT)
        optimiser.zero_grad()
        torch.autograd.backward(_loss(decoder(tokens.float().mul_(kept), pixels, boxes), targets))
        nn.utils.clip_grad_norm_(decoder.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return parameters_to_vector(decoder.parameters()).detach().numpy()


def _sample(example: Example, scale: int, rng: np.random.Generator) -> list[np.ndarray]:
    tokens = np.load(example.tokens, mmap_mode="r")[1:]
    side = math.isqrt(len(tokens)) * scale
    pixels, target = (
        resize(p, side, side) / np.float32(255) for p in (example.pixels, example.target)
    )
    box = np.zeros_like(pixels)
    if example.window:
        true_box = Box.around(example.target >= example.target.max() / 2)
        box = box_map(jitter(true_box, rng), Box.whole(example.target), side)
    return [tokens, pixels, box, target]


def _loss(log_odds: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy everywhere, and Dice where there is a lesion, so that small ones count."""
    found, area = log_odds.sigmoid(), targets.sum(dim=(1, 2))
    overlap = (2 * (found * targets).sum(dim=(1, 2)) + 1) / (found.sum(dim=(1, 2)) + area + 1)
    entropy = nn.functional.binary_cross_entropy_with_logits(log_odds, targets)
    return 2 * entropy + ((1 - overlap) * (area > 0)).mean()
