"""The assay command, and the engines that `docker/engines env` names."""

import os
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import pytest

PROVIDER = Path(__file__).parents[1]


def pytest_configure(config: pytest.Config) -> None:
    """Keep the user's own Airflow out of it: importing Airflow reads its settings, and writes into its home."""
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        del os.environ[name]
    home = tempfile.TemporaryDirectory()
    os.environ["AIRFLOW_HOME"] = home.name
    config.add_cleanup(home.cleanup)


def engine_url(name: str) -> SplitResult:
    url = os.environ.get("ASSAY_TEST_" + name.upper())
    if not url and not os.environ.get("CI"):
        pytest.skip(f"{name} is not running")
    assert url, f"{name} is not running"
    return urlsplit(url)


@pytest.fixture(scope="session")
def assay(tmp_path_factory: pytest.TempPathFactory) -> Path:
    command = tmp_path_factory.mktemp("bin") / "assay"
    subprocess.run(["go", "build", "-o", command, "./cmd/assay"], cwd=PROVIDER.parents[1], check=True)
    return command
