"""The reading room, which is also the landing page."""

from bussie.ui import model_cache
from bussie.ui.room.component import reading_room

model_cache.warm_up(model_cache.default_name())
reading_room()
