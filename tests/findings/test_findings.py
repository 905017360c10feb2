import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bussie import BussieError, Scan, read_scan
from bussie.findings.finding import Assessment, Finding, View
from bussie.findings.measurements import measure
from bussie.findings.risk import bi_rads_range, format_risk, suspicion_of
from bussie.scans.geometry import Box
from tests.support import dicom, drawn, lesion, reading


def ellipse(long, short, degrees=0):
    canvas = np.zeros((480, 600), np.uint8)
    return cv2.ellipse(canvas, (300, 240), (long // 2, short // 2), degrees, 0, 360, 1, -1) > 0


@pytest.mark.parametrize(
    ("risk", "suspicion", "category", "text"),
    [
        (0.0004, "low", "3", "under 0.1%"),
        (0.02, "low", "3", "2.0%"),
        (0.0201, "intermediate", "4A", "2.1%"),
        (0.5, "intermediate", "4B", "50%"),
        (0.5002, "high", "4C", "50.1%"),
        (0.9499, "high", "4C", "94.9%"),
        (0.999, "high", "5", "over 99%"),
    ],
)
def test_the_words_never_contradict_the_number(risk, suspicion, category, text):
    assert (suspicion_of(risk), bi_rads_range(risk).split()[0]) == (suspicion, category)
    assert format_risk(risk) == text


@given(st.integers(60, 150), st.integers(10, 40), st.integers(0, 179))
def test_an_ellipse_measures_its_axes_at_any_angle(half_long, half_short, degrees):
    found = measure(ellipse(2 * half_long, 2 * half_short, degrees), Box(0, 0, 600, 480))
    assert math.dist(*found.long_axis) == pytest.approx(2 * half_long + 1, abs=2.5)
    assert math.dist(*found.short_axis) == pytest.approx(2 * half_short + 1, abs=2.5)
    if abs(degrees % 90 - 45) > 4:
        assert found.is_parallel == (degrees < 45 or degrees > 135)


def test_depth_counts_from_the_tissue_and_mm_need_a_scale():
    found = measure(ellipse(100, 40), Box(0, 20, 600, 400))
    assert found.sizes(0.1)["depth_mm"] == pytest.approx(20, abs=0.1)
    assert found.sizes(0.1)["area_mm2"] == pytest.approx(math.pi * 5 * 2, rel=0.06)
    assert found.sizes(None)["long_axis_mm"] is None
    assert "mm" not in found.describe(None)


def test_edits_keep_the_unedited_risk_and_never_reach_zero():
    first, second = lesion(ellipse(100, 40), 0.7), lesion(ellipse(40, 40), 0.2)
    original = reading(first, second, missed_risk=0.08)
    assert original.with_lesions([second, first]) is original
    edited = original.with_lesions([second]).with_lesions([])
    assert (edited.malignancy_risk, edited.unedited_risk, edited.lesions) == (0.08, 0.7, [])


def test_two_views_give_three_dimensions_and_the_higher_risk():
    scan = Scan.from_grey(drawn()[0])
    first = View(scan, reading(lesion(ellipse(200, 80), 0.1), mm_per_pixel=0.1))
    second = View(scan, reading(lesion(ellipse(60, 20), 0.6), mm_per_pixel=0.2))
    finding = Finding(first, second)
    assert (finding.dimensions, finding.risk) == ("20.1 × 8.1 × 12.2 mm", 0.6)
    assert "not validated" in finding.caveats[0]


def test_different_patients_or_sides_are_never_combined():
    def view(patient, side=None):
        return View(read_scan(dicom(drawn()[0], PatientID=patient)), reading(), Assessment(side))

    with pytest.raises(BussieError, match="patient IDs"):
        Finding(view("A"), view("B"))
    with pytest.raises(BussieError, match="sides"):
        Finding(view("A", "Left"), view("A", "Right"))
