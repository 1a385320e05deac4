"""The Python API cases of `breadth.py`. `calls.py FILE` runs the call described in FILE and writes the result to it."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import kumihan


def time_render(texts: list[str], **style: Any) -> dict[str, Any]:
    """Render `texts` once to warm up, then again to measure the mean time of a call."""
    for text in texts:
        kumihan.render(text, **style)
    clock, cpu = time.perf_counter(), time.process_time()
    for text in texts:
        kumihan.render(text, **style)
    totals = {"seconds": time.perf_counter() - clock, "cpu_seconds": time.process_time() - cpu}
    return {"characters": len(texts[0]), "times": {name: total / len(texts) for name, total in totals.items()}}


def iterate_pages(**settings: Any) -> dict[str, Any]:
    outputs = ((page.image, page.char_quads, page.text) for page in kumihan.Pages(**settings))
    return {"characters": sum(len(text.replace("\n", "")) for *_, text in outputs)}


def iterate_crops(**settings: Any) -> dict[str, Any]:
    return {"characters": sum(len(line.text) for lines in kumihan.Pages(**settings).crops() for line in lines)}


if __name__ == "__main__":
    path = Path(sys.argv[1])
    name, keywords = json.loads(path.read_bytes())
    path.write_text(
        json.dumps({"render": time_render, "pages": iterate_pages, "crops": iterate_crops}[name](**keywords)), "utf-8"
    )
