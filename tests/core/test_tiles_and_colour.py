from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import texbench
from tests.helpers import stripes
from texbench.images import reading
from texbench.methods.colour import channels, colour_histogram
from texbench.methods.fold import labelled
from texbench.methods.loading import as_method
from texbench.sample import sources_of
from texbench.tiling import Tiling


@given(st.integers(1, 90), st.integers(1, 90), st.integers(8, 40), st.integers(1, 9), st.booleans())
def test_tiles_are_parts_of_the_photo(height, width, side, count, masked):
    pixels = np.arange(1, height * width + 1, dtype=np.uint16).reshape(height, width)
    mask = np.broadcast_to(np.arange(width) >= width // 2, pixels.shape) if masked else None
    tiles = Tiling(side, count, 0).cut(texbench.Sample(pixels, mask))
    assert [tile.shape for tile in tiles] == [(min(side, height), min(side, width))] * count
    for tile in tiles:
        bottom, right = divmod(round(tile.grey[-1, -1] * 65535) - 1, width)
        expected = texbench.Sample(pixels, mask).grey[: bottom + 1, : right + 1][-side:, -side:]
        np.testing.assert_array_equal(tile.grey, expected)
        assert not masked or tile.mask.any()


def test_tiles_spread_over_the_photo_and_follow_the_seed():
    photo = texbench.Sample(np.kron([[10, 20], [30, 40]], np.ones((500, 500))).astype(np.uint8))
    first, again, other = ([tile.digest() for tile in Tiling(400, 8, seed).cut(photo)] for seed in (0, 0, 1))
    assert first == again != other
    assert len({float(tile.grey[0, 0]) for tile in Tiling(8, 8, 0).cut(photo)}) == 4


@pytest.mark.parametrize(("groups", "expected"), [([0, 1, 2, 2, 3, 4], 5), ([0, 0, 0, 1, 1, 1], 6)])
def test_a_photos_tiles_share_a_group_that_validation_can_hold_out(groups, expected):
    photos = sources_of([np.full((1100, 1000), n, np.uint8) for n in range(6)])
    fold = labelled(photos, [0, 0, 1, 1, 1, 0] if expected == 5 else groups, groups).tiled(Tiling(32, 3, 0))
    assert len(fold.sources) == 18
    assert (fold.groups.reshape(6, 3) == fold.groups[::3, None]).all()
    assert len(set(fold.groups)) == expected


def test_large_photos_are_read_as_tiles_that_vote(tmp_path):
    seen = set()

    def direction(image):
        seen.add(image.shape)
        return [np.abs(np.diff(image, axis=axis)).mean() for axis in (0, 1)]

    for label in (0, 2):
        (tmp_path / f"photos/{label}").mkdir(parents=True)
        for n in range(3):
            Image.fromarray(stripes(label, n, size=1100)).save(tmp_path / f"photos/{label}/{n}.bmp")
    result = texbench.evaluate(direction, tmp_path / "photos")
    assert (result.accuracy, len(result.predictions), seen) == (1, 6, {(224, 224)})
    assert any("8 tiles" in note for note in result.notes)
    model = texbench.train(direction, tmp_path / "photos")
    three_quarters = np.vstack([stripes(0, 9, size=1200)[:300], stripes(2, 9, size=1200)[300:]])
    assert model.predict([three_quarters]) == model.method.predict([three_quarters]).tolist() == ["2"]
    model.method.transform([three_quarters])
    assert (1200, 1200) in seen


@pytest.mark.parametrize(("settings", "decodings"), [({}, 6), ({"seed": 1}, 12), ({"tile": 64}, 12)])
def test_the_check_of_a_large_photo_also_cuts_its_usual_tiles(tmp_path, monkeypatch, settings, decodings):
    rng = np.random.default_rng([len(str(settings)), decodings])
    for label, n in np.ndindex(2, 3):
        (tmp_path / f"photos/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (1100, 1000), np.uint8)).save(
            tmp_path / f"photos/{label}/{n}.bmp"
        )
    monkeypatch.setattr(reading, "decode", decode := Mock(wraps=reading.decode))
    method, dataset = texbench.get_method("lbp", **settings), texbench.load_dataset(tmp_path / "photos")
    model = texbench.train(method, dataset)
    assert decode.call_count == decodings
    # Fitting by hand cuts its own tiles, from the files.
    by_hand = method.fit(dataset.samples, dataset.labels, dataset.groups)
    np.testing.assert_array_equal(*(m.class_scores(dataset.samples[:2]) for m in (model.method, by_hand)))


def test_the_first_images_described_are_a_fair_share_of_each_class():
    images, seen = [np.full((8, 8), n // 100, np.uint8) for n in range(400)], []
    method = as_method(lambda image: seen.append(round(image[0, 0] * 255)) or image[0]).set_params(n_jobs=1)
    assert (np.diff(method.transform(images)[:, 0]) >= 0).all()
    assert np.bincount(seen[:40]) == pytest.approx([10] * 4, abs=1)


@given(st.integers(0, 10**6), st.booleans())
def test_the_colour_histogram_agrees_with_numpy(seed, masked):
    rng = np.random.default_rng(seed)
    pixels = rng.uniform(-0.1, 1.1, (9, 1 + seed % 40, 3)).astype(np.float32)
    inside = rng.random(pixels.shape[:2]) < (0.7 if masked else 2)
    red, green, blue = pixels[inside].T.astype(float)
    brightness = 0.299 * red + 0.587 * green + 0.114 * blue
    tints = np.array([red - green, (red + green) / 2 - blue]) / 2 / (abs(brightness) + 0.05)
    places = np.vstack([8 * tints / (abs(tints) + 0.15) + 8.5, 16 * brightness]).clip(0, 15)
    by_tint = np.histogram2d(*places[:2], bins=np.arange(17))[0].ravel()
    expected = np.append(by_tint, np.histogram(places[2], np.arange(17))[0])
    found = colour_histogram(channels(texbench.Sample(pixels, inside if masked else None)))
    # Rounding may carry one pixel over a bin's edge.
    assert abs(found * expected.sum() - expected).sum() < 2.01


def tinted(label, seed):
    """The same brightness, with a red or a green cast."""
    grey = stripes(0, seed) / 400 + 0.15
    return np.dstack([grey + 0.1 * label * 0.587, grey - 0.1 * label * 0.299, grey])


def striped_in_hue(label, seed):
    """The same brightness and colours, which run in one direction or another."""
    wave = stripes(1 + label, seed) / 255 - 0.5
    grey = np.random.default_rng(seed).uniform(0.4, 0.6, wave.shape)
    return np.dstack([grey + 0.587 * wave / 2, grey - 0.299 * wave / 2, grey])


@pytest.mark.parametrize("picture", [tinted, striped_in_hue])
@pytest.mark.parametrize("classifier", ["hik-svm", "linear-svm", "chi2-nn", "naive-bayes"])
def test_colour_tells_apart_what_grey_cannot(picture, classifier):
    labels = [-1, 1] * 12
    images = [picture(label, n // 2) for n, label in enumerate(labels)]
    grey, colour = (
        texbench.get_method("lbp", colour=colour, classifier=classifier).fit(images[:12], labels[:12])
        for colour in (False, True)
    )
    assert grey.score(images[12:], labels[12:]) < 0.7
    assert colour.score(images[12:], labels[12:]) == 1
    np.testing.assert_allclose(colour.transform(images)[:, :59] * 3, grey.transform(images), atol=1e-6)
    np.testing.assert_allclose(colour.transform(images).sum(axis=1), 1, rtol=1e-5)
