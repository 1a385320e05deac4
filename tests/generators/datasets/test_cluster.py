import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import kumihan

ray = pytest.importorskip("ray")


def test_runs_on_real_clusters(checkout):
    """After a process has been a Ray driver, its forks crash, and later tests fork this one."""
    command = [sys.executable, "-P", "-m", "pytest", "-q", Path(__file__).with_name("cluster_cases.py")]
    result = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    assert result.returncode == 0 and "3 passed" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize("wait_raises", [True, False])
def test_a_lost_connection_is_an_error_and_starts_no_local_cluster(monkeypatch, wait_raises):
    """Ray Client retries for 30 s before it disconnects, so Ray is a mock here."""
    from kumihan.generators.datasets import serialisation
    from kumihan.generators.datasets.cluster import generate_on_cluster

    mock_ray = Mock(exceptions=ray.exceptions)

    def disconnect(pending, timeout):
        mock_ray.is_initialized.return_value = False
        if wait_raises:
            raise ConnectionError("Request can't be sent")
        return pending[:1], pending[1:]

    mock_ray.wait.side_effect, mock_ray.get.return_value = disconnect, []
    monkeypatch.setitem(sys.modules, "ray", mock_ray)
    monkeypatch.setattr(serialisation, "serialise_generator", Mock())
    with pytest.raises(kumihan.KumihanError, match="lost the connection to the Ray cluster; --resume"):
        list(generate_on_cluster(Mock(), iter(range(4)), 2))
    assert (mock_ray.wait.call_count, mock_ray.cancel.call_count) == (1, 0)
