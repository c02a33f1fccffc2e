"""What the figures mean, for the end of a report."""

from collections.abc import Iterable

_MEANINGS = {
    "accuracy": "The IDE paper's protocol: given a description, pick its example from one example of each "
    "description of the same part.",
    "accuracy_all": "The same, with one example of every description as a candidate.",
    "top1": "The masked verb and the masked noun are both the first guess. verb_ and noun_ give each alone.",
    "top5": "The verb and the noun are each among their first five guesses.",
    "pair_top5": "The true pair is among the five likeliest pairs.",
    "attested": "The predicted pair occurs somewhere in the data set.",
    "attribute_swap": "An image prefers its description to one with the attributes swapped. Chance is 0.5.",
    "role_swap": "The same with the objects exchanged around their relation.",
    "group": "An image, its twin and their two descriptions are all matched rightly. Chance is 1/6.",
    "best_seen": "Each test row is named by its best description, with a bias added to the novel ones. This "
    "is the accuracy on seen rows at the bias that suits them best.",
    "best_novel": "The same for rows of novel descriptions.",
    "harmonic_mean": "Of seen and novel accuracy, at the best bias.",
    "auc": "The area under seen against novel accuracy. auc_top2 and auc_top3 allow two and three guesses.",
    "attribute": "With no bias, the best description has the right words before its last.",
    "object": "With no bias, the best description has the right last word.",
    "mig": "The mutual information gap between the latents and the true factors.",
}


def glossary_for(names: Iterable[str]) -> dict[str, str]:
    """The meanings of these figures, which are named as "test_novel.accuracy"."""
    used = {name.rpartition(".")[2] for name in names}
    return {figure: meaning for figure, meaning in _MEANINGS.items() if figure in used}
