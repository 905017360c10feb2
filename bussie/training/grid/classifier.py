"""Fit the 400-180-40 network on all its scans at once, as conjugate gradient needs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from bussie.models.grid.model import make_classifier
from bussie.training.grid.scg import minimise

ITERATIONS = 40
WEIGHT_DECAY = 1e-3


def fit_classifier(features: np.ndarray, labels: np.ndarray, *, seed: int) -> nn.Module:
    """`labels` are class numbers from 0."""
    torch.manual_seed(seed)
    network = make_classifier(features.shape[1], int(labels.max()) + 1)
    inputs, targets = torch.tensor(features), torch.tensor(labels)
    parameters = list(network.parameters())

    def evaluate(point: Tensor) -> tuple[float, Tensor]:
        vector_to_parameters(point, parameters)
        loss = nn.functional.cross_entropy(network(inputs), targets)
        gradient = parameters_to_vector(torch.autograd.grad(loss, parameters))
        return loss.item() + WEIGHT_DECAY / 2 * float(
            point @ point
        ), gradient + WEIGHT_DECAY * point

    start = parameters_to_vector(parameters).detach()
    evaluate(minimise(evaluate, start, iterations=ITERATIONS))  # leaves weights and statistics set
    return network.eval().requires_grad_(False)
