import hashlib
import io
import tarfile
import threading
import zipfile
from collections import Counter
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, product

import numpy as np
import pytest
from PIL import Image

import texbench
from dataset_builders.curet import build as curet
from dataset_builders.dtd import build as dtd
from dataset_builders.fmd import build as fmd
from dataset_builders.kth_tips import build as kth_tips
from dataset_builders.kth_tips2 import build as kth_tips2
from dataset_builders.shared.download import Remote
from tests.builders.test_kth_tips2 import few_names
from tests.helpers import build_stripes, cli, stripes
from texbench.datasets.building import run_builder

SEEDS = count()


def encoded(pixels, kind):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def pictures(names):
    noise = (np.random.default_rng(next(SEEDS)).integers(0, 256, (8, 8), dtype=np.uint8) for _ in count())
    return {name: encoded(next(noise), "PNG" if name.endswith("png") else "JPEG") for name in names}


def kth_tips_files(kind, materials=2):
    shots = product(range(materials), range(1, 10), range(1, 10))
    return pictures(f"KTH_TIPS/m{m}/{m:02d}-scale_{s}_im_{i}_{kind}.png" for m, s, i in shots)


def dtd_files():
    names = [f"{word}/{word}_{n:04d}.jpg" for word in ("banded", "dotted") for n in range(6)]
    files = pictures(f"dtd/images/{name}" for name in names)
    for split, (start, side) in product(range(1, 11), enumerate(("train", "val", "test"))):
        files[f"dtd/labels/{side}{split}.txt"] = "\n".join(names[(start + split) % 3 :: 3]).encode()
    return files | {"dtd/labels/labels_joint_anno.txt": b"", "dtd/images/dotted/.directory": b""}


def fmd_files():
    names = [f"{kind}/{kind}_moderate_{n:03d}_new.jpg" for kind in ("glass", "wood") for n in range(4)]
    mask = encoded(np.tile(np.uint8([255] * 3 + [0] * 5), (8, 1)), "JPEG")
    masks = {f"mask/{name}": mask for name in names}
    return pictures(f"image/{name}" for name in names) | masks | {"image/glass/Thumbs.db": b""}


def archive(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, content in files.items():
                zipped.writestr(name, content)
    else:
        with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as tar:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
    return path


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Every builder's address points at a loopback server. ``serve(name, files)`` puts an archive on it."""
    folder, requests = tmp_path / "served", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    places = [(vars(module), "REMOTE") for module in (curet, dtd, fmd)]
    places += [(module.REMOTES, key) for module in (kth_tips, kth_tips2) for key in module.REMOTES]

    def point():
        for holder, key in places:
            file = folder / holder[key].name
            checksum = hashlib.sha1(file.read_bytes() if file.exists() else b"").hexdigest()
            remote = Remote(f"http://127.0.0.1:{server.server_port}/{file.name}", f"sha1:{checksum}")
            monkeypatch.setitem(holder, key, remote)

    def put(name, files):
        archive(folder / name, files)
        point()
        return folder / name

    point()
    put.requests = requests
    yield put
    server.shutdown()
    server.server_close()


def build(name, **options):
    [dataset] = texbench.build_dataset(name, **options)
    return dataset


def sizes(dataset, protocol=None):
    return [(len(f.train), len(f.test)) for f in dataset.protocols[dataset.protocol_name(protocol)].folds]


def test_kth_tips_in_grey_and_in_colour(serve):
    serve("kth_tips_grey_200x200.tar", kth_tips_files("grey", materials=10))
    serve("kth_tips_col_200x200.tar", kth_tips_files("col"))
    grey = build("kth-tips-grey", download=True)
    assert texbench.load_dataset("kth-tips").identity == grey.identity
    colour = build("kth-tips", download=True)
    assert [(d.name, d.tags) for d in (grey, colour)] == [
        ("kth-tips-grey", []),
        ("kth-tips-colour", ["partial"]),
    ]
    folds = grey.protocols["half-and-half"].folds
    assert len({frozenset(fold.train) for fold in folds}) == 5
    assert {n for fold in folds for n in Counter(i[:2] for i in fold.train).values()} == {40, 41}
    assert grey.shares_groups("half-and-half")


def test_kth_tips2_fetches_the_release_that_was_asked_for(serve):
    serve("kth-tips2-a_col_200x200.tar", pictures(few_names()))
    build("kth-tips2-a", download=True)
    assert serve.requests == ["/kth-tips2-a_col_200x200.tar"]


def test_curet_splits_46_and_46_and_keeps_copies_together(serve):
    files = pictures(f"curetgrey/sample{m:02d}/{m:02d}-{v:03d}.png" for m in (1, 2) for v in range(2, 94))
    files["curetgrey/sample01/01-003.png"] = files["curetgrey/sample01/01-002.png"]
    serve("curetgrey.zip", files)
    dataset = build("curet", download=True)
    assert (sizes(dataset), sizes(dataset, "alternate")) == ([(92, 92)] * 5, [(92, 92)])
    for fold in dataset.protocols["half-and-half"].folds:
        assert ("sample01/01-002.png" in fold.train) == ("sample01/01-003.png" in fold.train)
    assert "1 across a split" in cli("show", "curet").stdout.partition("Sets in alternate")[2]


def test_dtd_trains_on_train_and_val(serve, tmp_path):
    files = dtd_files()
    serve("dtd-r1.0.1.tar.gz", files)
    dataset = build("dtd", download=True)
    assert sizes(dataset) == [(8, 4)] * 10
    assert dataset.protocols["given-splits"].folds[9].test == files["dtd/labels/test10.txt"].decode().split()
    del files["dtd/images/banded/banded_0001.jpg"]
    files["dtd/images/dotted/dotted_0002.jpg"] = b"\xff\xd8\xff"
    with pytest.raises(texbench.TexbenchError, match=r"(?s)banded_0001.*missing.*dotted_0002"):
        build("dtd", root=archive(tmp_path / "holes.zip", files))
    assert texbench.load_dataset("dtd").identity == dataset.identity


def test_fmd_with_and_without_masks_is_fetched_once(serve):
    serve("FMD.zip", fmd_files())
    masked, whole = build("fmd", download=True), build("fmd-unmasked", download=True)
    assert masked.samples[0].mask.sum(axis=0).tolist() == [8] * 3 + [0] * 5
    assert (whole.samples[0].mask, sizes(masked)) == (None, [(4, 4)] * 5)
    assert masked.identity != whole.identity
    assert serve.requests == ["/FMD.zip"]


@pytest.mark.parametrize("name", ["kth-tips", "kth-tips2", "curet", "dtd", "fmd"])
def test_nothing_is_fetched_unasked(serve, name):
    with pytest.raises(texbench.TexbenchError, match="--download"):
        build(name)
    assert not serve.requests


def test_a_dead_link_says_where_a_file_fetched_by_hand_goes(serve, home):
    served = serve("FMD.zip", fmd_files())
    content, place = served.read_bytes(), home / "downloads" / "FMD.zip"
    served.write_bytes(content[:-1])
    with pytest.raises(texbench.TexbenchError, match="wrong checksum"):
        build("fmd", download=True)
    served.unlink()
    with pytest.raises(texbench.TexbenchError, match="404") as caught:
        build("fmd", download=True)
    assert str(place) in str(caught.value)
    assert not list(place.parent.iterdir())
    place.write_bytes(b"another file")
    with pytest.raises(texbench.TexbenchError, match="has the sha1 checksum"):
        build("fmd", download=True)
    assert place.read_bytes() == b"another file"
    place.write_bytes(content)
    assert len(build("fmd", download=True)) == 8


def test_a_download_shows_its_progress(serve):
    amounts = Counter()

    class Recorded(texbench.Progress):
        @contextmanager
        def task(self, label, total, **_options):
            yield lambda done: amounts.update({(label, total): done})

    serve("FMD.zip", fmd_files() | {"readme.bin": bytes(3 << 20)})
    build("fmd", download=True, progress=Recorded())
    assert amounts["Downloading (MB)", 3] == 3


@pytest.mark.parametrize("escape", ["../../", "/", "a/../../", "..\\..\\", "C:/"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, escape):
    files = pictures([f"{escape}{tmp_path.as_posix()[1:]}/image/wood/a.jpg"])
    with pytest.raises(texbench.TexbenchError, match="points outside"):
        build("fmd", root=archive(tmp_path / "FMD.tar", files))


def test_out_never_replaces_another_dataset(tmp_path):
    first = build_stripes("first", out=tmp_path / "data")
    with pytest.raises(texbench.TexbenchError, match="holds the dataset 'first'"):
        build_stripes("second", classes=2, out=tmp_path / "data")
    assert texbench.load_dataset(tmp_path / "data").identity == first.identity
    assert all(row.path.exists() for row in first.rows)


def test_a_builders_folders_may_use_the_same_file_names():
    photo, mask = stripes(0, 0), np.eye(24, dtype=bool)

    def draw(site):
        files = [site.folder(name) / "a.png" for name in ("photos", "masks")]
        for file, pixels in zip(files, (photo, mask), strict=True):
            Image.fromarray(pixels).save(file)
        row = texbench.Row("a", files[0], "cork", "a", mask=files[1])
        return [texbench.Draft("one", [row], {"none": texbench.Protocol([])})]

    (dataset,) = run_builder(texbench.DatasetSpec("one", "One", draw), {}, None, None, texbench.Workspace())
    assert dataset.samples[0].digest() == texbench.Sample(photo, mask).digest()


def test_the_real_kth_tips_is_complete(real_data):
    dataset = build("kth-tips", root=real_data / "kth-tips")
    assert (dataset.name, len(dataset), dataset.tags) == ("kth-tips-grey", 810, [])
    result = texbench.evaluate("lbp", "kth-tips")
    assert result.shares_groups
    assert result.accuracy > 0.8
