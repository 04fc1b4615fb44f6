"""Checks of the project as a whole. They use what `make bundle` builds; `.ci/run` runs them."""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root(pytestconfig: pytest.Config) -> Path:
    return pytestconfig.rootpath
