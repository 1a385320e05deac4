"""Side effects of noise on global state and the file system, each checked in a new process."""

import os
import subprocess
import sys

PREAMBLE = """
import hashlib, os, random, sys, warnings
import numpy as np
from kumihan.generators.noise.degrade import degrade_image
from kumihan.generators.noise.settings import NoiseSettings

def apply_noise(noise, seed=0):
    image, quads = np.full((600, 500, 3), 240, np.uint8), np.empty((0, 8), np.float32)
    image[::7, ::3] = 0
    rng = np.random.default_rng(seed)
    return degrade_image(lambda: image, quads, quads, smallest_text=16, noise=noise, settings=NoiseSettings(), rng=rng)
"""
AUDITED_RUN = """
def audit_event(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and isinstance(arguments[0], str)
    if event in ("socket.__new__", "socket.connect"):
        violations.append(event)
    elif writes or event in ("os.mkdir", "os.remove", "shutil.rmtree"):
        if not str(arguments[0]).startswith(os.environ["KUMIHAN_CACHE"]):
            violations.append(arguments[0])

violations = []
sys.addaudithook(audit_event)
random.seed(1), np.random.seed(1)
from kumihan.generators.noise import texture_cache, textures
order = -1 if sys.argv[1] == "backward" else 1
if order == -1:
    import cv2; cv2.setNumThreads(1)
kinds = list(textures.TEXTURE_KINDS)[::order]
digests = [hashlib.md5(texture_cache.get_texture(kind, 0)).hexdigest() for kind in kinds]
digests += [hashlib.md5(apply_noise(noise, 2).image).hexdigest() for noise in ["augraphy", "scan", "camera"][::order]]

assert not violations, violations
assert (random.random(), np.random.random()) == (random.Random(1).random(), np.random.RandomState(1).random())
assert ("ignore", None, Warning, None, 0) not in warnings.filters
assert not {"augraphy", "numba", "requests", "matplotlib", "skimage", "sklearn"} & sys.modules.keys()
print(sorted(digests))
"""
AUDITED_IMPORT = """
from kumihan.generators.noise.augraphy_loader import use_augraphy
import requests, scipy

def audit_event(event, arguments):
    if event == "exec":  # raised for each module that Augraphy loads
        states.add(tuple(map(sys.modules.get, ["augraphy", "numba", "requests", "scipy"])))

states = set()
sys.addaudithook(audit_event)
with use_augraphy(0) as augraphy:
    assert augraphy.Stains
assert states == {(None, None, requests, scipy)}, states
"""


def run_python(directory, code, *arguments, cache="cache"):
    command = [sys.executable, "-B", "-c", PREAMBLE + code, *arguments]
    environment = os.environ | {"KUMIHAN_CACHE": str(directory / cache)}
    process = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_noise_has_no_side_effects_and_is_independent_of_cache_order_and_threads(tmp_path):
    (tmp_path / "fonts").mkdir()
    (tmp_path / "fonts/user.ttf").touch()
    (tmp_path / "not-a-directory").touch()
    cold = run_python(tmp_path, AUDITED_RUN, "forward")
    assert any((tmp_path / "cache").rglob("Stains*"))
    assert run_python(tmp_path, AUDITED_RUN, "backward") == cold
    assert run_python(tmp_path, AUDITED_RUN, "backward", cache="not-a-directory") == cold
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "fonts", "not-a-directory"]
    assert (tmp_path / "fonts/user.ttf").exists()


def test_loading_augraphy_never_modifies_entries_of_sys_modules(tmp_path):
    run_python(tmp_path, AUDITED_IMPORT)


def test_without_libgl_clean_pages_render_and_noise_reports_the_install_command(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    code = "import kumihan\nassert apply_noise('none') is None\n"
    code += "try: apply_noise('scan')\nexcept kumihan.KumihanError as error: print(error)"
    message = run_python(tmp_path, code)
    assert message.count("\n") == 1 and "libGL" in message and "opencv-python-headless" in message
