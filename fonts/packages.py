"""Reads the files of a published package, through the npm client or from a CDN."""

import json
import os
import subprocess
import tarfile
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from ..errors import KumihanError

JSDELIVR = "https://cdn.jsdelivr.net/npm"

_MAX_FILE_SIZE = 64 * 2**20  # the largest of these fonts is 15 MiB
_NPM_TIMEOUT = 900
_SOCKET_TIMEOUT = 30
# With retries, npm takes over a minute per family to detect that there is no network.
_NPM_OPTIONS = ("--ignore-scripts", "--json", "--no-update-notifier", "--fetch-retries=0")

ReadFile = Callable[[str], bytes | None]  # takes a path in the package; returns None if there is no such file
OpenPackage = Callable[[str, Path], ReadFile]  # takes `name@version` and a directory for temporary files


def open_with_npm(npm: str, spec: str, work_directory: Path) -> ReadFile:
    """Download `spec` with the user's npm configuration, keeping npm's cache and logs in `work_directory`."""
    command = [npm, "pack", spec, *_NPM_OPTIONS]
    settings = dict.fromkeys(("npm_config_cache", "TMPDIR", "TEMP", "TMP"), str(work_directory))
    inherited = {name: value for name, value in os.environ.items() if name.lower() != "npm_config_cache"}
    try:
        process = subprocess.run(
            command,
            cwd=work_directory,
            env=inherited | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_NPM_TIMEOUT,
        )
    except subprocess.TimeoutExpired as error:
        raise KumihanError(f"npm did not finish in {_NPM_TIMEOUT} s") from error
    archive = next(work_directory.glob("*.tgz"), None)
    if process.returncode or not archive:
        raise KumihanError(f"npm: {_parse_npm_error(process)}")
    files = _read_archive(archive)
    return lambda path: files.get(f"package/{path}")


def _parse_npm_error(process: subprocess.CompletedProcess[bytes]) -> str:
    try:
        message = str(json.loads(process.stdout)["error"]["summary"])
    except ValueError, LookupError, TypeError:
        message = process.stderr.decode(errors="replace")
    message = message.partition(" - GET ")[0]  # drop the URL, which only repeats the family's name
    return next(iter(message.strip().splitlines()), f"no archive was created (exit status {process.returncode})")


def _read_archive(archive: Path) -> dict[str, bytes]:
    """Read `archive` into memory, so that no path from it is ever written to."""
    try:
        with tarfile.open(archive) as tar:
            members = (member for member in tar if member.isfile() and member.size <= _MAX_FILE_SIZE)
            return {member.name: file.read() for member in members if (file := tar.extractfile(member))}
    except (tarfile.TarError, EOFError) as error:
        raise KumihanError(f"{archive.name} is corrupt: {error}") from error


def open_on_cdn(base: str, spec: str, _work_directory: Path) -> ReadFile:
    return lambda path: _download_file(f"{base.rstrip('/')}/{spec}/{path}")


def _download_file(url: str) -> bytes | None:
    try:
        with urlopen(url, timeout=_SOCKET_TIMEOUT) as response:
            data = response.read(_MAX_FILE_SIZE)
            is_complete = not response.length and not response.read(1)
    except HTTPError as error:
        error.close()
        if error.code == 404:
            return None
        raise KumihanError(f"{url}: {error}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise KumihanError(f"{url}: {getattr(error, 'reason', error)}") from error
    if not is_complete:
        raise KumihanError(f"{url}: the download was truncated after {len(data):,} bytes")
    return data
