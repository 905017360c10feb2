"""What a training run's extra protocols and columns show, in sentences."""

import numpy as np

from bussie.evaluation import metrics
from bussie.evaluation.rows import SHEET_PREFIX
from bussie.evaluation.run import GROUPED, PAPER, Run
from bussie.models.calibration import logit

_CHANGES = {"marked": "With callipers and text drawn on", "captured": "Inside a screen capture"}


def remarks(run: Run) -> list[str]:
    return [*_on_filtering(run), *_on_leaks(run), *_on_outlines(run), *_on_robustness(run)]


def _accuracy(run: Run, protocol: str) -> metrics.Estimate:
    return metrics.figures(run.rows(protocol))["class_accuracy"]


def _points(run: Run, first: str, second: str) -> str:
    gain = _accuracy(run, first).value - _accuracy(run, second).value
    return f"{100 * gain:+.1f} points of accuracy"


def _on_filtering(run: Run) -> list[str]:
    if "raw_input" not in run.about.protocols:
        return []
    gain, _ = metrics.auc_difference(run.rows(GROUPED), run.rows("raw_input"))
    psnrs = [f"{db:.1f} dB on {name}" for name, db in run.about.details["psnr_db"].items()]
    return [
        f"The median filter against raw input: AUC difference {gain}, and "
        f"{_points(run, GROUPED, 'raw_input')}.",
        f"The filter's median PSNR is {', '.join(psnrs)}.",
    ]


def _on_leaks(run: Run) -> list[str]:
    if "selected_on_all" not in run.about.protocols:
        return []
    commonest = run.rows("shuffled")["label"].value_counts(normalize=True).max()
    return [
        f"Duplicates across folds are worth {_points(run, PAPER, 'selected_on_all')}.",
        f"Selecting features on all images is worth {_points(run, 'selected_on_all', GROUPED)}.",
        f"Nine views against the whole picture alone: {_points(run, GROUPED, 'whole_picture')}.",
        f"On shuffled labels the paper's protocol scores {_accuracy(run, 'shuffled')}; always "
        f"naming the commonest class scores {commonest:.3f}.",
    ]


def _on_outlines(run: Run) -> list[str]:
    rows, details, lines = run.rows(), run.about.details, []
    if "dice" in rows and (curated := f"{SHEET_PREFIX}Curated") in rows:
        found = metrics.figures(rows[rows[curated] == "yes"])
        if "dice" in found:
            lines.append(f"Curated BUSI: accuracy {found['class_accuracy']}, Dice {found['dice']}.")
    if "long_axis_error_mm" in rows and (errors := rows["long_axis_error_mm"].dropna()).size:
        lines.append(
            f"The median error of the long axis is {errors.median():.2f} mm on {errors.size} "
            "lesions, a miss counting as the lesion's whole length."
        )
    for name, kappa in details.get("descriptor_kappa", {}).items():
        verdict = "suggested" if name in details["suggested_descriptors"] else "not suggested"
        lines.append(f"Agreement with the radiologists on {name}: kappa {kappa:.2f}, {verdict}.")
    return lines


def _on_robustness(run: Run) -> list[str]:
    lines = []
    for change, words in _CHANGES.items():
        if f"{change}_risk" not in run.rows():
            continue
        rows = run.rows().dropna(subset=f"{change}_risk")
        normals, lesions = rows[rows["label"] == "normal"], rows[rows["label"] != "normal"]
        before, after = lesions["malignancy_risk"], lesions[f"{change}_risk"]
        median, high = 100 * np.percentile((after - before).abs(), [50, 90])
        lines.append(
            f"{words}: {(normals[f'{change}_lesion_count'] > 0).sum()} of {len(normals)} normal "
            f"scans get an outline ({(normals['lesion_count'] > 0).sum()} without). On "
            f"{len(lesions)} lesions the risk moves by a median of {median:.1f} points (90th "
            f"percentile {high:.1f}; mean shift {np.mean(logit(after) - logit(before)):+.2f} in "
            "log-odds)."
        )
    return lines
