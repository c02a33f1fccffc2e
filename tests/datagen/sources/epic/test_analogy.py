from collections import Counter

import numpy as np
import pytest

from leaveout import datagen
from leaveout.datagen.sources.epic import analogy
from leaveout.datagen.sources.epic.analogy import CLASSES, NOUN_CLASSES, AnalogyTake
from leaveout.datagen.sources.epic.sprites import FOODS, TOOLS


def test_neither_the_tool_nor_the_class_alone_tells_the_verb():
    assert sorted(NOUN_CLASSES) == sorted(FOODS)
    verb_by_look = {(analogy.tool_of(verb, each), each): verb for verb in TOOLS for each in CLASSES}
    assert len(verb_by_look) == 40
    for tool in TOOLS:
        assert len({verb_by_look[tool, each] for each in CLASSES}) == 4


def test_the_nouns_of_a_class_share_the_drawn_look_and_others_do_not():
    def tool_pixels(noun):
        scene = AnalogyTake("cut", noun, "", seed=3, tool_boxed=True).scene()
        third = 0 if scene.boxes(0.5)[1][0] < 150 else 2
        return np.array_split(scene.draw(0.5), 3, axis=1)[third]

    assert np.array_equal(tool_pixels("carrot"), tool_pixels("cucumber"))
    assert (tool_pixels("carrot") != tool_pixels("lemon")).any(axis=2).sum() > 1000


def test_pairs_are_equally_frequent_and_narrations_say_nothing_else():
    takes = [take for film in analogy.write_script(1200, seed=0).values() for take in film]
    assert set(Counter((take.verb, take.noun) for take in takes).values()) == {10}
    assert all(take.narration == f"{take.verb} {take.noun}" and take.tool_boxed for take in takes)


@pytest.mark.parametrize("seed", [0, 1])
def test_every_new_pair_has_its_verb_on_both_other_nouns_of_its_class_in_training(tmp_path, seed):
    data = datagen.generate(datagen.Epic(demo="analogy", frames="none"), tmp_path / "out", seed=seed)
    assert (data.manifest.source, data.manifest.provenance.kind) == ("epic-analogy", "synthetic")
    classes, parts = data.manifest.settings["noun_classes"], data.split().parts
    pairs = list(zip(data.column("verb"), data.column("noun"), strict=True))
    trained, new = ({pairs[row] for row in parts[part]} for part in ("train", "test_novel"))
    assert len(new) == 20 and not new & trained
    for verb, noun in new:
        assert sum(v == verb and classes[n] == classes[noun] for v, n in trained) == 2
