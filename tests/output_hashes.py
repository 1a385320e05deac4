"""Hashes of the images, labels and exports of fixed seeds, which show that a refactoring changed no output.

`python tests/output_hashes.py [--record] [CASE_PREFIX...]` compares the cases with `tests/hashes`, or rewrites them.
"""

import argparse
import hashlib
import json
import os
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

import kumihan
from kumihan.generators.datasets.exports.api import EXPORTERS

HASH_DIRECTORY = Path(__file__).with_name("hashes")
FORMAT_1 = Path(__file__).with_name("format-1")
LIBRARIES = (
    "augraphy", "faker", "freetype-py", "isal", "lmdb", "numpy", "onnxruntime", "opencv-python-headless", "pillow",
    "pyarrow", "rapidocr", "scipy", "uharfbuzz", "zxing-cpp",
)  # fmt: skip
LAYOUTS = ("article", "book", "newspaper", "magazine", "report", "invoice", "mix")
OPTIONAL_BLOCK_KEYS = ("role", "level")  # later than format 1, and tested by value


def describe_environment():
    """Pixels depend on these libraries, and on the vector instructions that they select."""
    simd = np.show_config("dicts")["SIMD Extensions"]
    return {name: version(name) for name in LIBRARIES} | {"simd": simd.get("found", [])}


def hash_bytes(data):
    return hashlib.sha256(data).hexdigest()[:16]


def hash_label(label_json):
    label = json.loads(label_json)
    for block in label["blocks"]:
        for key in OPTIONAL_BLOCK_KEYS:
            block.pop(key, None)
    return hash_bytes(json.dumps(label).encode())


def hash_pages(count, **fields):
    pages = kumihan.Pages(count=count, seed=7, **{"noise": "none"} | fields)
    return [f"{hash_bytes(page.pil.tobytes())} {hash_label(page.label_json())}" for page in pages]


def hash_directory(write_directory):
    """The dataset card and the manifest are left out, and the version is masked: they change with each release."""
    with tempfile.TemporaryDirectory() as temporary:
        output = Path(temporary, "output")
        write_directory(output=output)
        hashes = []
        for path in sorted(output.rglob("*")):
            if path.is_file() and path.name not in ("README.md", "manifest.json", "lock.mdb"):
                data = path.read_bytes().replace(version("kumihan").encode(), b"").replace(temporary.encode(), b"")
                digest = hash_label(data) if "labels" in path.parts else hash_bytes(data)
                hashes.append(f"{path.relative_to(output).as_posix()} {digest}")
        return hashes


def hash_documents(layout):
    """Every page of a text with headings, lists, tables, footnotes and ruby."""
    options = {"layout": layout, "noise": "none", "seed": 7, "workers": 1, "dpi": 100, "markup": "markdown"}
    return hash_directory(partial(kumihan.generate, HASH_DIRECTORY / "documents.jsonl", **options))


def hash_export(name):
    dataset = FORMAT_1 / ("invoices" if name == "funsd" else "documents")
    return hash_directory(partial(kumihan.export, dataset, format=name, workers=1))


CASES = {
    **{f"layout-{name}": partial(hash_pages, 12, layout=name) for name in LAYOUTS},
    **{f"document-{name}": partial(hash_documents, name) for name in LAYOUTS[:5]},
    **{f"noise-{name}": partial(hash_pages, 3, noise=name, figures="none") for name in ("scan", "augraphy", "camera")},
    "noise-mix": partial(hash_pages, 8, noise="mix", figures="none", degradation={"fax": 0.3, "show_through": 0.3}),
    **{f"export-{name}": partial(hash_export, name) for name in EXPORTERS},
    "invoice-copy": partial(
        hash_directory, partial(kumihan.invoice, FORMAT_1 / "template/source-1.json", variants=2, seed=7, workers=1)
    ),
}


def read_hashes(case):
    return (HASH_DIRECTORY / f"{case}.txt").read_text("utf-8").splitlines()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true")
    parser.add_argument("prefixes", nargs="*", default=[""])
    arguments, status = parser.parse_args(), 0
    for case in [case for case in CASES if case.startswith(tuple(arguments.prefixes))]:
        hashes = CASES[case]()
        if arguments.record:
            (HASH_DIRECTORY / f"{case}.txt").write_text("\n".join(hashes) + "\n", "utf-8")
            (HASH_DIRECTORY / "environment.json").write_text(json.dumps(describe_environment(), indent=1) + "\n")
        elif hashes != read_hashes(case):
            status = 1
            print(f"{case} differs:", *sorted(set(hashes) - set(read_hashes(case)))[:4], sep="\n  ")
    return status


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["KUMIHAN_CACHE"] = cache_directory  # hides the installed fonts
        sys.exit(main())
