import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import texbench
from tests.helpers import build_stripes, cli, stripes

IMAGES = [stripes(0, 0)]
WITHOUT_THE_EXTRA = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in ("torch", "timm") else find(name, *rest)
from texbench.cli import main
main()
"""


def features(backbone):
    return texbench.get_method("timm", backbone=backbone).transform(IMAGES)


@pytest.fixture
def empty_hub(extra, tmp_path, monkeypatch):
    """For new processes: an empty cache, and a local hub that has nothing. Gives the paths asked for."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(404)

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        # The hub's client overflows on a timeout of years, which some machines set to mean none.
        for setting in ("HF_HUB_OFFLINE", "HF_HUB_ETAG_TIMEOUT"):
            monkeypatch.delenv(setting, raising=False)
        yield requests
        server.shutdown()


def test_weights_missing_from_the_hub_say_which_and_where(empty_hub, tmp_path):
    build_stripes()
    message = "".join(cli("run", "dinov2", "--dataset", "stripes", status=1).stderr.split())
    for part in "timm/vit_small_patch14_dinov2.lvd142m", str(tmp_path / "hub"), "127.0.0.1", "HTTP404":
        assert part in message


def test_weights_on_disk_need_no_request(empty_hub, saved, tmp_path):
    repository, commit = tmp_path / "hub" / "models--timm--small.tag", "a" * 40
    snapshot = shutil.copytree(saved("test_resnet"), repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    code = "import texbench; print(*texbench.get_method('timm', backbone='small.tag').declared_files())"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == f"{snapshot / 'config.json'} {snapshot / 'model.safetensors'}"
    assert not empty_hub


def test_a_folder_must_hold_safetensors(saved, tmp_path):
    folder = shutil.copytree(saved("test_resnet"), tmp_path / "net")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(texbench.TexbenchError, match=r"^The weights .* no model\.safetensors in") as caught:
        features(str(folder))
    assert str(folder) in str(caught.value)
    with pytest.raises(texbench.TexbenchError, match=r"no config\.json and no model\.safetensors in"):
        features(str(tmp_path / "absent"))
    with pytest.raises(texbench.TexbenchError, match="'resnet_50' is neither a timm architecture nor"):
        features("resnet_50")


@pytest.mark.parametrize("fault", ["cut short", "another network's", "another library's"])
def test_unusable_weights_are_refused(saved, tmp_path, fault):
    folder = shutil.copytree(saved("test_resnet"), tmp_path / "net")
    tensors = folder / "model.safetensors"
    if fault == "cut short":
        tensors.write_bytes(tensors.read_bytes()[:-100])
    elif fault == "another network's":
        shutil.copy(saved("test_vit") / tensors.name, tensors)
    else:
        (folder / "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(texbench.TexbenchError, match=r"^The network in .*net cannot be used"):
        features(folder)


def test_new_weights_in_a_folder_are_not_served_from_a_cache(saved, tmp_path):
    folder, data = shutil.copytree(saved("test_resnet"), tmp_path / "net"), build_stripes(images=1)
    method = texbench.get_method("timm", backbone=str(folder))
    old = method.transform(IMAGES)
    assert [texbench.evaluate(method, data).cached for _ in range(2)] == [False, True]
    shutil.copy(saved("test_resnet", seed=1) / "model.safetensors", folder)
    assert not texbench.evaluate(method, data).cached
    assert not np.allclose(method.transform(IMAGES), old)


@pytest.mark.parametrize(
    ("arguments", "status"), [("list methods", 0), ("show dinov2", 0), ("run dinov2 --dataset stripes", 1)]
)
def test_without_the_extra_each_command_names_the_install_command(arguments, status, monkeypatch):
    build_stripes()
    monkeypatch.setenv("COLUMNS", "300")
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert "pip install '.[deep]'" in (done.stderr if status else done.stdout)
    assert "Traceback" not in done.stderr
