import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bussie import read_scan
from bussie.scans.colour import colour_objection
from bussie.scans.fingerprint import fingerprint, is_among
from bussie.scans.geometry import Box, cut, place, resize
from bussie.scans.marks import draw_screen
from bussie.scans.tissue import find_tissue
from bussie.training.impostors import doppler, elastography
from tests.support import drawn, encode

GREY = drawn()[0]


def test_a_cropped_scan_is_all_tissue():
    assert find_tissue(GREY) == Box.whole(GREY)


@pytest.mark.parametrize("seed", range(6))
def test_tissue_is_found_among_borders_text_scale_and_grey_bar(seed):
    screen, box = draw_screen(GREY, np.random.default_rng(seed))
    assert find_tissue(screen) == pytest.approx(box, abs=3)


def test_a_name_above_the_scan_is_outside_the_tissue():
    banner = cv2.putText(np.zeros((40, 600), np.uint8), "NAME", (9, 26), 0, 0.7, 255)
    assert find_tissue(np.vstack([banner, GREY])).y == 40


@given(st.integers(-30, 30), st.integers(-30, 30), st.integers(1, 60), st.integers(1, 60))
def test_cutting_and_placing_restores_what_is_under_the_box(x, y, width, height):
    picture, box = GREY[:40, :50] | 1, Box(x, y, width, height)
    restored = place(cut(picture, box), box, picture.shape)
    inside = box.within(Box.whole(picture))
    assert np.array_equal(restored[inside.slices], picture[inside.slices])
    assert np.count_nonzero(restored) == inside.area


@pytest.mark.parametrize("tint", [(1, 1, 1), (0.75, 0.87, 1), (1, 0.8, 0.5)])
def test_a_tint_a_logo_and_coloured_callipers_are_ordinary(tint):
    picture = (GREY[..., None] * tint).astype(np.uint8)
    cv2.circle(picture, (30, 30), 18, (0, 140, 255), -1)
    cv2.circle(picture, (520, 400), 35, (0, 255, 0), 2)
    for point in ((250, 180), (380, 200), (310, 130), (320, 250)):
        cv2.drawMarker(picture, point, (255, 255, 0), cv2.MARKER_CROSS, 20, 3)
    cv2.putText(picture, "RT 10:00", (200, 330), 0, 0.8, (0, 255, 255), 2)
    assert colour_objection(picture) is None


@pytest.mark.parametrize(("draw", "cause"), [(doppler, "Doppler"), (elastography, "elastography")])
def test_colour_overlays_are_named(draw, cause):
    assert cause in colour_objection(draw(GREY, np.random.default_rng(0)))


def test_a_fingerprint_survives_jpeg_and_resizing_and_no_more():
    known = [fingerprint(GREY)]
    assert is_among(fingerprint(read_scan(encode(resize(GREY, 300, 240), "JPEG")).grey), known)
    assert not is_among(fingerprint(drawn(seed=1)[0]), known)
