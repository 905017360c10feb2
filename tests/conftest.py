import shutil
from functools import cache

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import bussie
from bussie.cli import app
from tests.support import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data or $BUSSIE_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def models():
    return cache(bussie.load_model)


@pytest.fixture(scope="session")
def model(models):
    return models("lesion")


@pytest.fixture(scope="session")
def cli():
    return lambda *arguments: CliRunner().invoke(
        app, list(map(str, arguments)), catch_exceptions=False
    )


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")
