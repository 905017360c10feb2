"""What every model does around its own method: the guard, loops, split screens, calibration."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import ClassVar, ParamSpec, TypeVar

import numpy as np
import torch
from torch import nn

from bussie.errors import BussieError, Refusal
from bussie.findings.reading import Lesion, Reading, merge_heatmaps
from bussie.models.card import Card, Weights
from bussie.models.guard import check_suitable
from bussie.progress import track
from bussie.scans.geometry import Box
from bussie.scans.scan import Scan

MAX_SEARCHED_FRAMES = 60
MIN_BOX_PX = 8

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Model(ABC):
    """Reading changes nothing in a model, so threads may share one."""

    outlines: ClassVar[bool] = False

    def __init__(self, card: Card) -> None:
        self.card = card
        self.executor: Executor | None = None
        """If set, network passes run there, a picture at a time: a server's way to take turns."""

    @property
    def name(self) -> str:
        return self.card.name

    def read(
        self,
        scan: Scan,
        box: Sequence[float] | None = None,
        *,
        explain: bool = True,
        guard: bool = True,
    ) -> Reading:
        """Judge a scan, or raise `Refusal` if it is not a grey-scale ultrasound picture.

        With `box` (x, y, width, height), judge the lesion inside it in place of the model's own.
        A loop is read at its most confident frame, and a split screen gets its higher risk.
        `explain=False` leaves out Grad-CAM.
        """
        if scan.frame_count > 1 and scan.frame is None:
            if box is not None:
                raise BussieError("A box belongs to one frame; choose it with scan.at_frame(n).")
            scan = scan.at_frame(most_confident(self.search(scan, guard=guard)))
        drawn = None if box is None else self.judge_box(scan, box)
        if guard:
            self._run(check_suitable, scan)
        panes = [self._run(self._judge, pane, explain=explain) for pane in scan.panes()]
        top, pane = max(zip(panes, scan.panes(), strict=True), key=lambda p: p[0].malignancy_risk)
        lesions = [self._calibrated(lesion) for each in panes for lesion in each.lesions or []]
        reading = replace(
            top,
            malignancy_risk=float(self.card.calibration(top.malignancy_risk)),
            missed_risk=float(self.card.calibration(top.missed_risk)),
            lesions=sorted(lesions, key=lambda lesion: -lesion.risk) if self.outlines else None,
            heatmaps=merge_heatmaps([each.heatmaps for each in panes]),
            file=scan.name,
            frame=scan.frame,
            mm_per_pixel=pane.mm_per_pixel,
        )
        return reading if drawn is None else reading.with_lesions([drawn])

    def judge_box(self, scan: Scan, box: Sequence[float]) -> Lesion:
        """Outline and judge what lies inside a box, without reading the rest of the scan."""
        if not self.outlines:
            raise BussieError(f"The model {self.name} judges whole pictures and takes no box.")
        if len(box) != len(Box._fields) or not np.isfinite(box).all():
            raise BussieError("A box is four numbers: x, y, width and height, in pixels.")
        drawn = Box(*(round(value) for value in box))
        pane = max(scan.panes(), key=lambda pane: drawn.within(pane.tissue).area)
        inside = drawn.within(pane.tissue)
        if min(inside.width, inside.height) < MIN_BOX_PX:
            raise BussieError(
                f"The box must cover at least {MIN_BOX_PX} × {MIN_BOX_PX} pixels of tissue; "
                "draw it around the lesion."
            )
        return self._calibrated(self._run(self._judge_box, pane, inside))

    def search(self, loop: Scan, *, guard: bool = True) -> list[Reading]:
        """Read a loop's frames, evenly spaced if there are many. Unreadable ones are left out."""
        count = min(loop.frame_count, MAX_SEARCHED_FRAMES)
        frames = np.linspace(1, loop.frame_count, count).round().astype(int).tolist()
        readings, refusals = [], []
        for frame in track(frames, "Searching the loop"):
            try:
                readings.append(self.read(loop.at_frame(frame), explain=False, guard=guard))
            except Refusal as refusal:
                refusals.append(refusal)
        if not readings:
            raise refusals[0]
        return readings

    @abstractmethod
    def _judge(self, scan: Scan, *, explain: bool) -> Reading:
        """One picture's reading, with risks as they are before the card's calibration."""

    def _judge_box(self, scan: Scan, box: Box) -> Lesion:
        """A model that outlines overrides this."""
        raise NotImplementedError

    def _run(self, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        if self.executor is None:
            with torch.inference_mode(False):  # a caller's inference mode would stop Grad-CAM
                return work(*args, **kwargs)
        return self.executor.submit(work, *args, **kwargs).result()

    def _calibrated(self, lesion: Lesion) -> Lesion:
        return replace(lesion, risk=float(self.card.calibration(lesion.risk)))


def most_confident(frames: Sequence[Reading]) -> int:
    """The frame with the most confident outline or, with no outline, the highest risk."""
    best = max(
        frames,
        key=lambda reading: (
            max((lesion.presence for lesion in reading.lesions or []), default=0.0),
            reading.malignancy_risk,
        ),
    )
    return best.frame or 1


def load_weights(module: nn.Module, weights: Weights) -> None:
    """Fill a module from a model folder's arrays, and freeze it."""
    module.load_state_dict({key: torch.tensor(weights[key]) for key in module.state_dict()})
    module.eval().requires_grad_(False)


def weights_of(module: nn.Module) -> Weights:
    return {key: value.numpy() for key, value in module.state_dict().items()}
