"""The papers' own figures: the only ones that are typed in."""

from typing import NamedTuple


class Published(NamedTuple):
    source: str
    figures: dict[str, float]
    stages: dict[str, float]
    """Accuracy by the name of our protocol for that stage."""
    why_lower: str


PUBLISHED = {
    "vgg16": Published(
        "“Breast Cancer Classification from Ultrasound Images using VGG16 Model based Transfer "
        "Learning”",
        {"class_accuracy": 0.91, "lesion_auc": 0.97, "sensitivity": 0.94, "specificity": 0.8875},
        {},
        "The paper reports one random split, in which copies of a test scan are often in training; "
        "grouped folds remove that help, and another hospital brings other scanners and patients.",
    ),
    "grid": Published(
        "“Artificial Intelligence-Based Breast Cancer Diagnosis Using Ultrasound Images and "
        "Grid-Based Deep Feature Generator”",
        {"class_accuracy": 0.9718},
        {"paper_single": 0.9038, "paper_svm": 0.9359, "paper": 0.9718},
        "The paper selects features on all images and lets copies straddle folds; the leak-free "
        "run removes both helps, and another hospital brings other scanners and patients.",
    ),
}
