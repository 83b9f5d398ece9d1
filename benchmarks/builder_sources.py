"""Sources for each builder, at any size, made from the test data."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.build_crops import make_tree
from dataset_builders.kth_tips2.build import MATERIALS
from texbench import Executor


def write_images(data, folder, names, shape=(200, 200), colour=True):
    """Each is a different window on a mosaic of real textures."""
    files = sorted((data / "kth-tips2-six").rglob("*.png"))[::10][:256]
    mosaic = np.block([[np.asarray(Image.open(f).convert("L")) for f in files[n::16]] for n in range(16)])

    def write(number):
        rng, file = np.random.default_rng(number), folder / names[number]
        top, left = rng.integers(np.subtract(mosaic.shape, shape))
        pixels = mosaic[top : top + shape[0], left : left + shape[1]]
        if colour:
            pixels = (pixels[..., None] * rng.uniform(0.6, 1, 3)).astype(np.uint8)
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(file)

    Executor().map(write, range(len(names)))


def packed(folder, kind):
    return {"root": Path(shutil.make_archive(folder, kind, folder))}


def kth_tips(data, folder, large):
    shots = product(range(10), range(1, 10 if large else 2), range(1, 10))
    write_images(data, folder, [f"m{m}/{m}-scale_{s}_im_{n}_col.png" for m, s, n in shots])
    return packed(folder, "tar")


def kth_tips2(data, folder, large):
    shots = product(sorted(MATERIALS), "abcd", range(2, 11 if large else 3), range(1, 13))
    write_images(data, folder, [f"{m}/sample_{x}/1{x}-scale_{s}_im_{n}_col.png" for m, x, s, n in shots])
    return packed(folder, "tar")


def curet(data, folder, large):
    views = product(range(1, 62), range(92 if large else 8))
    write_images(data, folder, [f"sample{m:02}/{m:02}-{n:03}.png" for m, n in views], colour=False)
    return packed(folder, "zip")


def dtd(data, folder, large):
    names = [f"a{a}/a{a}_{n:04}.jpg" for a, n in product(range(47), range(120 if large else 12))]
    write_images(data, folder / "images", names, (450, 500))
    (folder / "labels").mkdir()
    for split, (third, side) in product(range(1, 11), enumerate(("train", "val", "test"))):
        (folder / f"labels/{side}{split}.txt").write_text("\n".join(names[(split + third) % 3 :: 3]))
    return packed(folder, "gztar")


def fmd(data, folder, large):
    names = [f"m{m}/m{m}_{n:03}.jpg" for m, n in product(range(10), range(100 if large else 10))]
    write_images(data, folder / "image", names, (384, 512))
    mask = Image.fromarray(np.pad(np.full((284, 412), 255, np.uint8), 50))
    for name in names:
        (folder / "mask" / name).parent.mkdir(parents=True, exist_ok=True)
        mask.save(folder / "mask" / name)
    return packed(folder, "zip")


def voc(data, folder, large):
    make_tree(data / "VOCdevkit/VOC2012", folder / "VOC2012", 3000 if large else 300)
    return {"voc_root": folder / "VOC2012"}


def coco(data, folder, large):
    """The sample's photos many times over, each copy with a comment of its own."""
    sample = json.loads((data / "coco/annotations/instances_val2017.json").read_text())
    folder.mkdir()
    images, annotations = [], []
    for copy in range(40 if large else 4):
        for image in sample["images"]:
            name, content = (
                f"{copy}-{image['file_name']}",
                (data / "coco/val2017" / image["file_name"]).read_bytes(),
            )
            (folder / name).write_bytes(content[:2] + b"\xff\xfe\x00\x08%06d" % copy + content[2:])
            images.append(image | {"id": 100 * image["id"] + copy, "file_name": name})
        for own in sample["annotations"]:
            annotations.append(own | {key: 100 * own[key] + copy for key in ("id", "image_id")})
    (folder / "instances.json").write_text(
        json.dumps(sample | {"images": images, "annotations": annotations})
    )
    return {"coco": folder / "instances.json", "coco_images": folder}


def surfaces(data, folder, large):
    for number in range(1, 13 if large else 3):
        shutil.copytree(data / f"realrti/item{number}", folder / f"item{number}")
    return {"root": folder}


#: Each takes the test data, a new folder and whether to be large, and gives the builder's options.
SOURCES = {
    "kth-tips": kth_tips,
    "kth-tips2": kth_tips2,
    "curet": curet,
    "dtd": dtd,
    "fmd": fmd,
    "anitex": voc,
    "vehapp": voc,
    "crops": coco,
    "realrti": surfaces,
    "realrti-single": surfaces,
    "stacks": surfaces,
}
