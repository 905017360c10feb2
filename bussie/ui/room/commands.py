"""What the room can ask for. An edit goes straight to the examination's method of that name."""

from collections.abc import Callable
from typing import Any

from bussie.datasets.download import examples
from bussie.errors import BussieError
from bussie.examinations import demos
from bussie.examinations.examination import Examination
from bussie.pacs.delivery import Delivery
from bussie.pacs.sending import configured_destination
from bussie.ui import model_cache
from bussie.ui.room import gallery
from bussie.ui.workspace import Workspace

_EDITS = frozenset(
    "keep dismiss dismiss_spot describe join separate set_plane move_calliper attach measure "
    "remove_ruler set_scale set_patient write link sign undo".split()
)
_EDITS_WITH_A_MODEL = frozenset({"draw_box", "draw_outline", "read_frame"})


def perform(workspace: Workspace, name: str, arguments: dict[str, Any]) -> None:
    try:
        with workspace.reporting():
            if name in _EDITS | _EDITS_WITH_A_MODEL:
                examination = workspace.examination(key := arguments.pop("key"))
                if name in _EDITS_WITH_A_MODEL:
                    arguments["model"] = model_cache.load(workspace.model_name_of(key))
                getattr(examination, name)(**arguments)
            else:
                _COMMANDS[name](workspace, **arguments)
    finally:
        workspace.changed()


def show(workspace: Workspace, key: str | None, scan_id: str | None = None) -> None:
    if key != workspace.shown:
        workspace.last_upload = None
    workspace.shown, workspace.shown_scan = key, scan_id


def open_simulated(workspace: Workspace, at: int) -> None:
    examination = demos.simulated_examination()
    workspace.open([examination], list(examination.sources)[at])


def fetch_examples(_: Workspace) -> None:
    examples()
    gallery.real_examples.cache_clear()


def fetch_model(_: Workspace) -> None:
    model_cache.load(model_cache.default_name())


def open_example(workspace: Workspace, at: int) -> None:
    workspace.open([demos.example_examination(gallery.real_examples()[at])])


def move(workspace: Workspace, key: str, scan_id: str, to: str | None) -> None:
    """To a new examination, if `to` is None."""
    examination = workspace.examination(key)
    target = workspace.examination(to) if to else Examination(examination.source(scan_id).scan.name)
    examination.move(scan_id, target)
    if to is None:
        workspace.open([target])
    if examination.sources:
        workspace.jump(key)
    else:
        workspace.close(key)
        workspace.jump(to or workspace.shown, scan_id)


def set_prior(workspace: Workspace, key: str, prior: str | None) -> None:
    workspace.examination(key).set_prior(workspace.examination(prior) if prior else None)


def send(workspace: Workspace, key: str) -> None:
    examination, delivery = workspace.examination(key), workspace.deliveries.get(key)
    if (destination := configured_destination()) is None:
        raise BussieError("No PACS is configured.")
    if delivery is None or not (delivery.is_sending or delivery.signature == examination.signature):
        delivery = workspace.deliveries[key] = Delivery(examination, destination)
    delivery.start()


def try_again(workspace: Workspace) -> None:
    workspace.error = ""


def forget_upload(workspace: Workspace) -> None:
    workspace.last_upload = None


_COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__: command
    for command in (
        *(show, open_simulated, fetch_examples, open_example, move, set_prior, send, try_again),
        *(fetch_model, forget_upload, Workspace.close, Workspace.choose_model),
    )
}
