"""A row belongs to a file's content, a model and its options."""

import csv
import errno
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bussie import BussieError
from bussie.batch import job
from bussie.batch.results_file import open_results
from bussie.locations import WEIGHTS
from bussie.models.card import read_card
from tests.support import SMALL_GREY, dicom, encode, lesion, reading, write

CARD = read_card(WEIGHTS / "lesion")
NAMES = ["rows.csv", "rows.jsonl"]


class Brightness:
    """A model whose risk says which picture it read."""

    name, card = CARD.name, CARD

    def __init__(self):
        self.asked, self.before_reading = [], lambda: None

    def read(self, scan, explain):
        self.before_reading()
        self.asked.append(scan.name)
        found = reading(lesion(scan.grey > 50, scan.grey[0, 0] / 100))
        return replace(found, mm_per_pixel=scan.mm_per_pixel)


def picture(percent):
    grey = SMALL_GREY.copy()
    grey[0, 0] = percent
    return encode(grey)


@pytest.fixture(scope="module")
def fake():
    with pytest.MonkeyPatch.context() as patch:
        model = Brightness()
        patch.setattr(job, "load_model", lambda _: model)
        yield model


@pytest.fixture(autouse=True)
def _fresh(fake, tmp_path, monkeypatch):
    fake.__init__()
    monkeypatch.chdir(tmp_path)


def predict(path, output=None, *, scale=None, **folders):
    output, folders = output and Path(output), {kind: Path(f) for kind, f in folders.items()}
    return job.run_job(
        [Path(path)], WEIGHTS / "lesion", print, output=output, folders=folders, mm_per_pixel=scale
    )


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        found = csv.DictReader(file) if str(path).endswith("csv") else map(json.loads, file)
        return [
            (
                Path(row["file"]).name,
                (row["malignancy_risk"] and float(row["malignancy_risk"])) or None,
            )
            for row in found
        ]


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["a.png", "b, c.png", 'q"\n.png']),
        st.sampled_from([1, 80, None]),
        st.sampled_from([None, 0.1]),
        st.integers(0, 60),
    ),
    min_size=1,
    max_size=5,
)


@given(STEPS, st.sampled_from(NAMES))
def test_after_any_changes_and_cuts_each_file_has_one_row_and_it_is_true(steps, name):
    with tempfile.TemporaryDirectory() as folder:
        scans, output, truth = Path(folder, "scans"), Path(folder, name), {}
        for file, percent, scale, cut in steps:
            write(scans / file, picture(percent) if percent else picture(1)[:99])
            truth[file.replace("\n", r"\n")] = percent and percent / 100
            tally = predict(scans, output, scale=scale)
            assert sorted(rows(output)) == sorted(truth.items())
            assert tally.read + tally.refused.total() == len(truth)
            output.write_bytes(output.read_bytes()[: -cut or None])


@pytest.mark.parametrize("name", NAMES)
def test_only_what_changed_is_read_again_and_its_old_row_is_kept_aside(fake, name):
    for number in (1, 2):  # one a run, since scans that are read at once begin in any order
        write(Path(f"cd/IM{number}.png"), picture(number))
        predict("cd", name)
    write(Path("cd/IM1.png"), picture(90))
    assert "options: 1, moved to" in predict("cd", name).lines()[1]
    assert fake.asked == ["IM1.png", "IM2.png", "IM1.png"]
    assert rows(name) == [("IM2.png", 0.02), ("IM1.png", 0.9)]
    assert "0.01" in Path(f"{name}.replaced").read_text()
    predict("cd", name, scale=0.25)
    assert Path(name).read_text().count("0.25") >= 2


def test_the_same_relative_path_from_another_folder_is_read(tmp_path, monkeypatch):
    for folder, percent in (("A", 1), ("B", 90)):
        monkeypatch.chdir(write(tmp_path / folder / "scans" / "a.png", picture(percent)).parents[1])
        predict("scans", tmp_path / "rows.csv", overlay=tmp_path / "overlays")
    assert rows(tmp_path / "rows.csv") == [("a.png", 0.9)]
    assert len(list(tmp_path.glob("overlays/**/*.png"))) == 2


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("note", ["checked by me", 'a 5" mass\n', "x,y\r\nz", "caf\xe9"])
def test_what_the_user_wrote_stays(name, note):
    write(Path("in/a.png"), picture(1))
    predict("in", name)
    edited = Path(name).read_bytes() + note.encode("cp1252")
    write(Path(name), edited)
    write(Path("in/b.png"), picture(2))
    predict("in", name)
    assert Path(name).read_bytes().startswith(edited)
    assert Path(name).read_bytes().splitlines()[-1].lstrip(b'{"file: ').startswith(b"n/b.png")


def test_the_users_own_column_stays_and_new_rows_fit_it():
    write(Path("in/a.png"), picture(1))
    predict("in", "rows.csv")
    header, row = Path("rows.csv").read_text().splitlines()
    write(Path("rows.csv"), f"\ufeffmine,{header}\nseen,{row}".encode())
    write(Path("in/b.png"), picture(2))
    predict("in", "rows.csv")
    assert rows("rows.csv") == [("a.png", 0.01), ("b.png", 0.02)]
    assert "seen," in Path("rows.csv").read_text()


def test_a_stray_quote_is_named_and_nothing_is_touched():
    for name in "abc":
        write(Path(f"in/{name}.png"), picture(1))
    predict("in", "rows.csv")
    edited = Path("rows.csv").read_bytes().replace(b"in/b.png", b'"in/b.png')
    write(Path("rows.csv"), edited)
    with pytest.raises(BussieError, match=r"stray quote .* line 3"):
        predict("in", "rows.csv")
    assert Path("rows.csv").read_bytes() == edited


@pytest.mark.parametrize("count", [1, 2])
def test_an_editor_that_replaces_the_file_during_a_run_is_noticed(fake, count):
    for number in range(count):
        write(Path(f"in/{number}.png"), picture(1))
    fake.before_reading = lambda: write(Path("saved"), Path("rows.csv").read_bytes()).replace(
        "rows.csv"
    )
    with pytest.raises(BussieError, match="Another program changed"):
        predict("in", "rows.csv")


def test_the_lock_lies_with_the_output(tmp_path, monkeypatch):
    write(Path("in/a.png"), picture(1))
    with open_results(Path("rows.csv"), CARD):
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "in"))
        with pytest.raises(BussieError, match="Another run"):
            predict("in", tmp_path / "rows.csv")


def test_two_patients_overlays_both_stay_and_each_follows_its_file(fake):
    for folder, percent in (("A", 1), ("B", 90), ("A", 1), ("B", 80)):
        write(Path(folder, "scans/IM1.png"), picture(percent))
        predict(f"{folder}/scans", "rows.csv", overlay="out")
    assert len(fake.asked) == 3
    assert sorted(map(str, Path("out").rglob("*.png"))) == ["out/IM1.png", "out/scans/IM1.png"]
    write(Path("B/scans/IM1.png"), b"")
    predict("B/scans", "rows.csv", overlay="out")
    assert list(map(str, Path("out").rglob("*.png"))) == ["out/IM1.png"]


def test_a_long_name_gets_its_row_and_a_mask_keeps_the_files_size():
    write(Path("in", "x" * 252), dicom(SMALL_GREY, PixelAspectRatio=[2, 1]))
    assert predict("in", mask="masks").read == 1
    assert [Image.open(path).size[::-1] for path in Path("masks").iterdir()] == [SMALL_GREY.shape]


def test_a_full_disk_is_named_and_leaves_no_part(monkeypatch):
    def fill(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write(Path("in/a.png"), picture(1))
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(BussieError, match=r"a\.png cannot be written \(No space"):
        predict("in", mask="masks")
    assert not list(Path("masks").iterdir())


def test_a_scheduler_with_no_workers_says_so(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("bussie.batch.cluster.WORKER_TIMEOUT_S", 0.4)
    scans = [write(Path("a.png"), picture(1))]
    with (
        distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        pytest.raises(BussieError, match="no workers"),
    ):
        job.run_job(
            scans, WEIGHTS / "vgg16", print, folders={}, scheduler=cluster.scheduler_address
        )
