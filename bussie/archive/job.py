"""A whole `predict` job: which files are left to do, and where their results go."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from bussie.archive.ledger import SUFFIXES, Ledger, open_ledger
from bussie.archive.tasks import MASK, Outcome, Task, Wanted, find_tasks, perform
from bussie.errors import BussieError
from bussie.models.card import read_card
from bussie.models.registry import load_model
from bussie.progress import current_reporter
from bussie.scans.pictures import is_own_png


def run_job(
    paths: Sequence[Path],
    model: Path,
    emit: Callable[[dict[str, Any]], None],
    *,
    output: Path | None = None,
    folders: Mapping[str, Path],
    mm_per_pixel: float | None = None,
    scheduler: str | None = None,
) -> Counter[str]:
    """Rows go to `output`, or else to `emit`; pictures go to `folders`, by kind.

    Returns the number of files by status, those of an earlier run included.
    """
    card = read_card(model)
    if MASK in folders and card.method != "lesion":
        raise BussieError(f"The model {card.name} does not outline, so it cannot write --masks.")
    total = _check_call(paths, output, folders)
    counts: Counter[str] = Counter()
    report = current_reporter()

    def left_to_do(ledger: Ledger | None) -> Iterator[Task]:
        for task in find_tasks(paths, skip=list(folders.values())):
            was_read = ledger.was_read(task.path) if ledger else None
            has_pictures = all((folder / task.picture_name).exists() for folder in folders.values())
            if was_read is None or (was_read and not has_pictures):
                yield task
            else:
                counts["ok" if was_read else "refused"] += 1

    wanted = Wanted(tuple(folders), mm_per_pixel)
    with open_ledger(output, card) if output else nullcontext() as ledger:
        for task, (record, pictures) in _outcomes(model, left_to_do(ledger), wanted, scheduler):
            for kind, png in pictures.items():  # before the row, which marks the file as done
                _write_picture(folders[kind] / task.picture_name, png)
            if ledger is None:
                emit(record)
            elif ledger.was_read(task.path) is None:
                ledger.add(record)
            counts[record["status"]] += 1
            report("Reading scans", counts.total(), total)
    return counts


def _check_call(paths: Sequence[Path], output: Path | None, folders: Mapping[str, Path]) -> int:
    """Refuse a wrong call before any work, and count the scans."""
    for path in paths:
        if not path.exists():
            raise BussieError(f"There is no file or folder {path}.")
    if output and output.suffix.lower() not in SUFFIXES:
        raise BussieError("--output must end in .csv or .jsonl.")
    if len({folder.resolve() for folder in folders.values()}) < len(folders):
        raise BussieError("--masks and --overlays need different folders.")
    total = 0
    for task in find_tasks(paths, skip=list(folders.values())):
        total += 1
        for target in (folder / task.picture_name for folder in folders.values()):
            if target.exists() and not is_own_png(target):
                raise BussieError(f"{target} exists and is not Bussie's; choose another folder.")
    if not total:
        raise BussieError(f"There are no scans in {', '.join(map(str, paths))}.")
    return total


def _outcomes(
    folder: Path, tasks: Iterable[Task], wanted: Wanted, scheduler: str | None
) -> Iterator[tuple[Task, Outcome]]:
    if scheduler:
        from bussie.archive.cluster import perform_on_cluster

        return perform_on_cluster(scheduler, folder, tasks, wanted)
    model = load_model(folder)
    return ((task, perform(model, task, wanted)) for task in tasks)


def _write_picture(path: Path, png: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(png)
    draft.replace(path)
