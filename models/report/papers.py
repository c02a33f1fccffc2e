"""The figures that the two papers print. None of them was measured here."""

from collections.abc import Collection

# What the IDE paper leaves out.
_HELD_OUT = {
    "babyai": (
        *("green locked door", "blue locked door", "red locked door"),
        *("blue ball", "green ball", "yellow key", "grey wall", "blue box", "grey floor"),
    ),
    "thor": ("cold apple", "unbroken countertop", "hot bottle", "light creditcard", "dirty bowl"),
    "blender": ("red cube", "blue cylinder", "green sphere"),
}
# Liu, Figure 2 and Table 1: accuracy on the left-out descriptions.
_SELECTION = {
    "babyai": {"ide": "1.00", "toy-clip": "0.688"},
    "thor": {"ide": "1.00", "toy-clip": "0.579"},
    "blender": {"ide": "0.99", "zero-shot": "0.97 (CLIP)"},
}
BLENDER_TRAINING = "On the training descriptions the paper has 1.00 for IDE and 0.94 for OpenAI's CLIP."
# ARTNet, Table 1: new top-1 and top-5, seen top-1 and top-5, in percent.
MASKED = {
    "BERT, from scratch": (2.25, 6.85, 6.47, 26.42),
    "BERT, pretrained": (2.06, 10.41, 7.89, 27.10),
    "multimodal BERT, language pretrained": (3.05, 23.25, 14.79, 35.05),
    "multimodal BERT, from scratch": (5.97, 36.63, 23.22, 57.81),
    "ARTNet": (8.00, 41.08, 22.25, 57.74),
}


def selection_figures(source: str, held_out: Collection[str]) -> dict[str, str]:
    """The IDE paper's figure for each model, if a split leaves out what the paper does."""
    same = source in _HELD_OUT and set(held_out) == set(_HELD_OUT[source])
    return _SELECTION[source] if same else {}
