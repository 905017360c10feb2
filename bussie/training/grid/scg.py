"""Scaled conjugate gradient (Møller 1993): no line search, learning rate or momentum."""

from collections.abc import Callable

from torch import Tensor

_SIGMA = 1e-4  # the step that estimates curvature
_FIRST_LAMBDA = 1e-6


def minimise(
    evaluate: Callable[[Tensor], tuple[float, Tensor]],
    start: Tensor,
    *,
    iterations: int,
    tolerance: float = 1e-7,
) -> Tensor:
    """Minimise a function that returns its value and gradient, from the vector `start`."""
    point = start
    value, gradient = evaluate(point)
    direction = -gradient
    damping, curvature, has_moved = _FIRST_LAMBDA, 0.0, True
    for iteration in range(1, iterations + 1):
        slope = -float(direction @ gradient)
        if slope <= 0:
            direction, slope, has_moved = -gradient, float(gradient @ gradient), True
        length2 = float(direction @ direction)
        if float(gradient.norm()) < tolerance:
            break
        if has_moved:
            sigma = _SIGMA / length2**0.5
            curvature = (
                float(direction @ (evaluate(point + sigma * direction)[1] - gradient)) / sigma
            )
        if curvature + damping * length2 <= 0:
            damping = -2 * curvature / length2  # makes the Hessian positive along the direction
        delta = curvature + damping * length2 or length2
        trial = point + slope / delta * direction
        trial_value, trial_gradient = evaluate(trial)

        # How well the quadratic model predicted the fall decides the next damping.
        agreement = 2 * delta * (value - trial_value) / slope**2
        has_moved = agreement >= 0
        if has_moved:
            is_restart = iteration % len(point) == 0
            beta = 0 if is_restart else float(trial_gradient @ (trial_gradient - gradient)) / slope
            point, value, gradient = trial, trial_value, trial_gradient
            direction = beta * direction - gradient
        if agreement >= 0.75:
            damping /= 4
        elif agreement < 0.25:
            damping += delta * (1 - agreement) / length2
    return point
