import csv
import itertools
import shutil

import pytest
from PIL import Image

import texbench
from tests.builders.test_kth_tips2 import NUMBERS
from tests.helpers import cli, stripes
from texbench import registry
from texbench.evaluation.plan import plan
from texbench_methods.papers import TABLE_2, TABLE_3, charts


def read(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_active_patch_study_uses_what_is_built_and_says_how_to_build_the_rest(tmp_path, monkeypatch):
    assert "texbench build anitex" in cli("reproduce", "activepatch", status=1).stderr
    for label, material in enumerate(("cork", "wool")):
        for sample, image in itertools.product("ab", (1, 2, 3)):
            file = (
                tmp_path
                / f"kth/{material}/sample_{sample}/{NUMBERS[material]}{sample}-scale_2_im_{image}_col.png"
            )
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(stripes(2 * label, ord(sample) * image, size=40)).save(file)
    texbench.build_dataset("kth-tips2", root=tmp_path / "kth")
    small = ["--set", "size=30", "--set", "patch_sizes=5", "--set", "words=8"]
    done = cli("reproduce", "activepatch", *small, "--out", tmp_path / "out")
    assert "will take about" in done.stderr
    assert "texbench build vehapp" in done.stderr
    table = {row["method"]: row for row in read(tmp_path / "out/table3-kth-tips2-partial.csv")}
    assert (len(table), table["activepatch"]["paper"], table["lbp"]["paper"]) == (
        10,
        "75.7%",
        "53.6% (uncertain)",
    )
    assert float(table["lbp"]["ours"]) == texbench.evaluate("lbp", "kth-tips2").accuracy
    assert "kth-tips2-partial (partial)" in done.stdout
    pictures = {path.name.partition("-")[0].removesuffix(".png") for path in (tmp_path / "out").glob("*.png")}
    assert pictures == {"figure3", "figure4", "figure5a", "figure5b", "figure6"}


def test_the_keypoints_study_gives_confusions_ranks_and_the_error_rate(tmp_path):
    assert "--dataset FOLDER" in cli("reproduce", "keypoints", status=1).stderr
    for row in texbench.load_dataset("demo").rows[::16]:
        (tmp_path / "photos" / row.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(row.path, tmp_path / "photos" / row.label / f"{texbench.digest(row.id)}.png")
    done = cli("reproduce", "keypoints", "--dataset", "photos", cwd=tmp_path)
    assert "Overall error rate" in done.stdout
    *confusions, ranks = read(tmp_path / "reproduced/keypoints/table1-photos.csv")
    for column in list(ranks)[2:]:
        assert sum(float(row[column]) for row in confusions) == pytest.approx(100, abs=2)
        assert 1 <= float(ranks[column]) <= len(confusions)


@pytest.mark.parametrize("preset", list(registry.presets()), ids=lambda preset: preset.name)
def test_every_preset_names_methods_that_load(preset):
    planned, failures = plan([f"@{preset.name}"], {})
    assert (len(planned), failures) == (len(preset.methods), [])


def test_each_method_of_the_paper_has_its_own_colour():
    methods = {*TABLE_2, *TABLE_3}
    [axes] = charts.bars("", ["wool"], dict.fromkeys(methods, (50,))).axes
    assert len({bar.get_facecolor() for bar in axes.patches}) == len(methods)
