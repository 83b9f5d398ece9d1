import numpy as np
import pytest
from skimage import data

import texbench


def quarters(image, side=48, start=0):
    return [image[top : top + side, start : start + side] for top in range(0, 4 * side, side)]


@pytest.fixture(scope="module")
def photos():
    return {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}


def fitted(name, photos, **parameters):
    images = [part for photo in photos.values() for part in quarters(photo)]
    return texbench.get_method(name, **parameters).fit(images, np.repeat(list(photos), 4))


@pytest.mark.parametrize(("name", "length"), [("texton", 20), ("mr8", 60)])
def test_other_regions_of_photos_are_recognised(photos, name, length):
    # Large regions, so that no lucky vocabulary is needed.
    corners = [(0, 0), (0, 256), (256, 0)]
    regions = [photo[y : y + 256, x : x + 256] for photo in photos.values() for y, x in corners]
    method = texbench.get_method(name, textons=20).fit(regions, np.repeat(list(photos), 3))
    others = [photo[256:, 256:] for photo in photos.values()]
    assert method.predict(others).tolist() == list(photos)
    assert method.transform(others).shape == (3, length)


def test_only_mr8_ignores_a_quarter_turn(photos):
    image = photos["brick"][:64, :64]
    for name, changes in (("mr8", False), ("texton", True)):
        upright, turned = fitted(name, photos, textons=8).transform([image, np.rot90(image)])
        assert (np.abs(upright - turned).sum() > 0.01) == changes


def test_only_pixels_inside_the_mask_count_and_exposure_does_not(photos):
    method, image = fitted("texton", photos, textons=8), photos["grass"][:50, :50] / 255
    mask = np.indices(image.shape).sum(axis=0) < 45
    labels = method.texton_map(texbench.Sample(image, mask))
    assert ((labels >= 0) == mask).all()
    features = method.transform([texbench.Sample(own, mask) for own in (image, 0.5 * image + 0.2)])
    np.testing.assert_allclose(features, [np.bincount(labels[mask], minlength=8) / mask.sum()] * 2, atol=3e-3)


def test_more_textons_reconstruct_better(photos):
    image = photos["gravel"][:80, :80]
    methods = (texbench.get_method("texton", textons=count).fit([image]) for count in (3, 60))
    few, many = (np.corrcoef(m.reconstruct(image).ravel(), image.ravel())[0, 1] for m in methods)
    assert few < many
    assert many > 0.8


def test_flat_images_have_one_texton():
    flat = [np.full((9, 9), level) for level in (0.0, 0.3)]
    assert texbench.get_method("texton").fit_transform(flat).tolist() == [[1], [1]]


def test_a_stack_is_refused_and_one_view_is_an_image(photos):
    method = fitted("mr8", photos)
    stack = texbench.Stack(quarters(photos["brick"])[:2], [(0, 0, 1), (1, 0, 1)])
    with pytest.raises(texbench.TexbenchError, match="stack of 2 views, and the method takes single images"):
        method.predict([stack])
    assert method.predict([stack.select([1])]).tolist() == ["brick"]
