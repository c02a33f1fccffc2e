from dataclasses import dataclass

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from leaveout.datagen.errors import LeaveoutError
from leaveout.models.training.devices import pick_device
from leaveout.models.training.loop import Schedule
from leaveout.models.training.settings import load_config

NAMED = {"quick": {"epochs": 3, "batch_size": 8}}


@dataclass(frozen=True)
class Config(Schedule):
    name: str | None = None
    sizes: tuple[int, ...] = (1,)


def test_overrides_beat_the_file_which_beats_its_base(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("base: quick\nepochs: 5\nlr: 3e-5\nclip: 1\nsizes: [2, 3]\n")
    config = load_config(Config, file, ["clip=2", "amp=yes", 'name="a b"', "weight-decay=1e-2"], NAMED)
    expected = Config(
        epochs=5, batch_size=8, lr=3e-5, clip=2, amp=True, weight_decay=0.01, name="a b", sizes=(2, 3)
    )
    assert config == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_as_editors_save_it(tmp_path, encoding):
    file = tmp_path / "mine.json"
    file.write_text('{\r\n\t"name": "é",\r\n\t"lr": 1e-2\r\n}', encoding)
    assert load_config(Config, file) == Config(name="é", lr=0.01)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("epoch=3", 'Did you mean "epochs"'),
        ("epochs", "sets nothing"),
        ("epochs=2.5", "whole number"),
        ("epochs=0", "epochs is 0"),
        ("lr=nan", "Give a number"),
        ("amp=maybe", "true or false"),
        ("decay=linear", "constant, cosine"),
    ],
)
def test_a_bad_override_is_explained(override, message):
    with pytest.raises(LeaveoutError, match=message):
        load_config(Config, None, [override])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "one of: quick"),
        ("a: [", "not valid YAML"),
        ("- 1", "does not hold settings"),
        ("base: slow", 'no config "slow"'),
        ("name: !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    if content:
        (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(LeaveoutError, match=message):
        load_config(Config, tmp_path / "mine.yaml", named=NAMED)


@given(st.sampled_from(["epochs", "lr", "amp", "decay", "name", "sizes"]), st.text())
def test_any_text_gives_a_config_or_a_message(key, text):
    try:
        assert isinstance(
            getattr(load_config(Config, None, [f"{key}={text}"]), key), type(getattr(Config, key)) | str
        )
    except LeaveoutError as error:
        assert key in str(error)


def test_a_device_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert pick_device("auto") == torch.device("cpu")
    for name, message in (("cuda", "finds no GPU"), ("tpu", "no device")):
        with pytest.raises(LeaveoutError, match=message):
            pick_device(name)
