"""The commands against an S3 server on loopback."""

import io
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from itertools import count

import msgspec
import pytest
from click.testing import CliRunner
from stored_datasets import DOCUMENTS, copy_dataset, read_rows

from kumihan.cli.main import main
from kumihan.generators.datasets.archives.registry import ARCHIVES
from kumihan.generators.datasets.reading import Dataset, open_dataset
from kumihan.generators.datasets.sample import Sample

boto3 = pytest.importorskip("boto3")
s3fs = pytest.importorskip("s3fs")
pytest.importorskip("moto.server")

_bucket_numbers = count()


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def endpoint():
    port = find_free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 60
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def client(endpoint, monkeypatch, tmp_path):
    """Replaces the user's AWS configuration, so that only the loopback server is contacted."""
    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "FSSPEC_S3"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "absent"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "absent"),
        "AWS_MAX_ATTEMPTS": "1",
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("fsspec.config.conf", {})
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    s3fs.S3FileSystem.clear_instance_cache()
    yield boto3.Session().client("s3")
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def bucket(client):
    name = f"bucket-{next(_bucket_numbers)}"
    client.create_bucket(Bucket=name)
    return name


@pytest.fixture
def generate(font_file):
    """The start of a command that writes four files of two pages."""
    return ["generate", "-n", 8, "--units-per-file", 2, "--fonts", font_file(), "--noise", "none", "--figures", "none"]


def invoke_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run_command(*arguments):
    result = invoke_cli(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def get_error(*arguments):
    result = invoke_cli(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    lines = [line for line in result.stderr.splitlines() if line.strip() and "%|" not in line]  # less the progress bar
    assert len(lines) == 1
    return lines[0]


def read_objects(client, bucket, prefix=""):
    keys = [entry["Key"] for entry in client.list_objects_v2(Bucket=bucket, Prefix=prefix).get("Contents", [])]
    return {key.removeprefix(prefix): client.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}


@pytest.mark.parametrize("format", ARCHIVES)
def test_generate_shards_and_resumes_to_the_bytes_of_a_local_run(client, bucket, generate, format, tmp_path, contents):
    command = [*generate, "--format", format, "--workers", 2, "-o", f"s3://{bucket}/a/b"]
    run_command(*generate, "--format", format, "--workers", 1, "-o", tmp_path / "local")
    run_command(*command, "--shard", "1/2")
    assert len(read_objects(client, bucket)) == 4
    assert "already in use" in get_error(*command)
    # Another process deletes a file, which a cached listing would still show.
    client.delete_object(Bucket=bucket, Key=f"a/b/train-000003{ARCHIVES[format].suffix}")
    run_command(*command, "--resume")
    assert read_objects(client, bucket, "a/b/") == contents(tmp_path / "local")


@pytest.mark.parametrize("prefix", ["", "pages/", "run [1]/頁/"])
@pytest.mark.parametrize("format", ARCHIVES)
def test_export_writes_the_bytes_of_a_local_export(client, bucket, format, prefix, tmp_path, contents):
    command = ["export", DOCUMENTS, "--format", format, "--split", "2,1,1", "-o"]
    run_command(*command, tmp_path / "local")
    run_command(*command, f"s3://{bucket}/{prefix}")
    assert "already in use" in get_error(*command, f"s3://{bucket}/{prefix}")
    assert read_objects(client, bucket, prefix) == contents(tmp_path / "local")


def test_generate_takes_a_prefix_that_looks_like_a_glob(client, bucket, generate):
    run_command(*generate, "-n", 2, "--format", "parquet", "--workers", 1, "-o", f"s3://{bucket}/run[1]")
    assert set(read_objects(client, bucket, "run[1]/")) == {"README.md", "manifest.json", "train-000000.parquet"}


@pytest.mark.parametrize("format", ARCHIVES)
def test_every_reader_opens_a_dataset_in_a_bucket(bucket, format, tmp_path, contents, jsonl):
    first, second = f"s3://{bucket}/first", f"s3://{bucket}/second"
    run_command("export", DOCUMENTS, "--format", format, "-o", first, "--pages-per-file", 3)
    run_command("export", first, "--format", format, "-o", second)
    assert run_command("verify", second).split()[:2] == ["Pages", "4"]
    run_command("export", second, "--format", "imagefolder", "-o", tmp_path / "out")
    for name in "images", "labels":
        assert contents(tmp_path / "out" / name) == contents(DOCUMENTS / name)
    predictions = jsonl(*({"id": row["id"], "pred": row["text"][1:]} for row in read_rows(DOCUMENTS)))
    assert run_command("score", second, predictions) == run_command("score", DOCUMENTS, predictions)
    run_command("preview", second, "-o", tmp_path / "gallery.html")
    assert "00000003-000" in (tmp_path / "gallery.html").read_text("utf-8")


@pytest.mark.parametrize("prefix", ["", "pages/"])
def test_a_failed_export_removes_its_objects_and_keeps_the_bucket(client, bucket, prefix, tmp_path):
    source = copy_dataset(DOCUMENTS, tmp_path)
    with (source / "metadata.jsonl").open("ab") as file:  # found only after every file is uploaded
        file.write((DOCUMENTS / "metadata.jsonl").read_bytes())
    assert "the same id" in get_error("export", source, "--format", "webdataset", "-o", f"s3://{bucket}/{prefix}")
    assert read_objects(client, bucket) == {}


def list_commands(url, tmp_path):
    """The input of `generate` is absent, so an error about `url` shows that no work preceded it."""
    return [
        ["generate", tmp_path / "absent.jsonl", "--format", "parquet", "-o", url],
        ["export", DOCUMENTS, "--format", "webdataset", "-o", url],
        ["export", url, "--format", "coco", "-o", tmp_path / "out"],
        ["verify", url],
        ["score", url, DOCUMENTS / "metadata.jsonl"],
        ["preview", url, "-o", tmp_path / "gallery.html"],
    ]


@pytest.mark.parametrize("url", ["s3://mistyped", "s3://mistyped/pages"])
def test_a_missing_bucket_is_an_error_and_is_not_created(client, url, tmp_path):
    for command in list_commands(url, tmp_path):
        assert "the bucket 'mistyped' does not exist" in get_error(*command)
    assert "mistyped" not in [entry["Name"] for entry in client.list_buckets()["Buckets"]]


def test_a_url_without_a_bucket_is_an_error(client):
    assert "names no bucket" in get_error("export", DOCUMENTS, "--format", "parquet", "-o", "s3://")


@contextmanager
def require_authentication(endpoint):
    def set_unauthenticated_request_count(value):
        request = urllib.request.Request(f"{endpoint}/moto-api/reset-auth", value, {"Content-Type": "text/plain"})
        urllib.request.urlopen(request).close()

    set_unauthenticated_request_count(b"0")
    try:
        yield
    finally:
        set_unauthenticated_request_count(b"inf")


def test_wrong_credentials_are_one_line(bucket, endpoint, tmp_path):
    with require_authentication(endpoint):
        for command in list_commands(f"s3://{bucket}/pages", tmp_path):
            assert f"s3://{bucket}/pages: The AWS Access Key Id" in get_error(*command)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:{port}"}, "Could not connect"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "Unable to locate credentials"),
        ({"AWS_PROFILE": "mistyped"}, "(mistyped) could not be found"),
    ],
)
def test_a_misconfigured_store_is_one_line(bucket, variables, expected, monkeypatch, tmp_path):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(port=closed_port.getsockname()[1]))
        for command in list_commands(f"s3://{bucket}/pages", tmp_path):
            assert expected in get_error(*command)


@pytest.fixture
def intercept_requests(monkeypatch):
    """Installs a callback that gets the name and parameters of each S3 request before it is sent."""
    from aiobotocore.client import AioBaseClient

    send = AioBaseClient._make_api_call

    def install(callback):
        async def intercept(self, operation, parameters):
            callback(operation, parameters)
            return await send(self, operation, parameters)

        monkeypatch.setattr(AioBaseClient, "_make_api_call", intercept)

    return install


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("format", ARCHIVES)
@pytest.mark.parametrize("command", ["generate", "export", "verify"])
def test_an_outage_during_a_command_is_one_line(bucket, generate, intercept_requests, format, command):
    from botocore.exceptions import EndpointConnectionError

    url, failed_operations = f"s3://{bucket}/pages", []
    export = ["export", DOCUMENTS, "--format", format, "-o", url]
    if command == "verify":
        run_command(*export)

    def fail_from_first_archive(operation, parameters):
        if failed_operations or "train-" in parameters.get("Key", ""):
            failed_operations.append(operation)
            raise EndpointConnectionError(endpoint_url="loopback")

    intercept_requests(fail_from_first_archive)
    commands = {
        "generate": [*generate, "--format", format, "--workers", 1, "-o", url],
        "export": export,
        "verify": ["verify", url],
    }
    error = get_error(*commands[command])
    assert url in error and "Could not connect" in error


def test_reading_a_span_does_not_download_the_rest_of_the_file(client, bucket, intercept_requests):
    row, file, sizes = next(iter(Dataset(DOCUMENTS))), io.BytesIO(), []
    label = b'{"id": "", "meta": {}}'
    samples = (Sample(msgspec.structs.replace(row, id=str(index)), bytes(1 << 17), label) for index in range(96))
    ARCHIVES["webdataset"].write_samples(samples, file)
    client.put_object(Bucket=bucket, Key="train-000000.tar", Body=file.getvalue())
    reader = open_dataset(f"s3://{bucket}")
    span = next(reader.iter_spans())

    def record_size(operation, parameters):
        if operation == "GetObject":
            first, last = map(int, parameters["Range"].removeprefix("bytes=").split("-"))
            sizes.append(last + 1 - first)

    intercept_requests(record_size)
    assert len(list(reader.read_samples(span))) == 8
    assert 0 < sum(sizes) < file.tell() / 3
