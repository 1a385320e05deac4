"""The tuned browser baseline: each worker reuses one Chromium page, driven over the DevTools protocol."""

import base64
import shutil
from pathlib import Path

import msgspec
from peer import Job, read_command_line
from playwright.sync_api import CDPSession, sync_playwright

# In order of preference: the headless shell is the fastest.
EXECUTABLES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-lcd-text"]


def find_chromium() -> str:
    if path := next(filter(None, map(shutil.which, EXECUTABLES)), None):
        return path
    raise SystemExit(f"The browser peer needs one of these on PATH: {', '.join(EXECUTABLES)}")


def capture_page(session: CDPSession, job: Job) -> tuple[bytes, str]:
    """Return the page as PNG, and its character boxes as JSON."""
    arguments = msgspec.json.encode([job, Path(job.font_path).as_uri()]).decode()
    call = {"expression": f"setPage(...{arguments})", "awaitPromise": True, "returnByValue": True}
    response = session.send("Runtime.evaluate", call)
    if "exceptionDetails" in response:
        raise RuntimeError(f"page {job.number} in {job.font_path}: {response['result'].get('description')}")
    page = response["result"]["value"]
    clip = {"x": 0, "y": 0, "width": page["width"], "height": page["height"], "scale": 1}
    options = {"format": "png", "optimizeForSpeed": True, "clip": clip, "captureBeyondViewport": True}
    return base64.b64decode(session.send("Page.captureScreenshot", options)["data"]), page["boxes"]


def save_image(png: bytes, job: Job, stem: Path) -> None:
    if job.noise == "none":
        stem.with_suffix(".png").write_bytes(png)
    else:
        import plain_noise  # imported late, so that clean runs do not load OpenCV

        stem.with_suffix(".jpg").write_bytes(plain_noise.degrade_page(png, job.noise, seed=job.number))


def main() -> None:
    jobs, output = read_command_line()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS).new_page()
        page.goto(Path(__file__).resolve().with_suffix(".html").as_uri())
        session = page.context.new_cdp_session(page)
        for job in jobs:
            png, boxes = capture_page(session, job)
            stem = output / f"{job.number:08}"
            save_image(png, job, stem)
            stem.with_suffix(".json").write_text(boxes, encoding="utf-8")


if __name__ == "__main__":
    main()
