import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import leaveout


def test_a_score_is_the_sum_of_scikit_learns_log_probabilities(rotated, tmp_path):
    run = leaveout.train("probe", rotated, tmp_path, settings={"penalty": 2})
    rows = rotated.read(rotated.split().train, ["vector", "composition"])
    scaled = StandardScaler().fit_transform(rows["vector"]) / np.sqrt(5)
    log_probability = {}
    for words in zip(*map(str.split, rows["composition"]), strict=True):
        peer = LogisticRegression(C=0.5).fit(scaled, words)
        log_probability |= dict(zip(peer.classes_, peer.predict_log_proba(scaled[::50]).T, strict=True))
    for description in (rotated.split().held_out[0], "red", "metal ball"):
        expected = sum(log_probability[word] for word in description.split())
        np.testing.assert_allclose(
            leaveout.select(run, description, rows["vector"][::50]), expected, atol=0.02
        )
    assert run.task == "selection"


def test_descriptions_may_differ_in_length(tmp_path):
    dataset = leaveout.generate(leaveout.BabyAI(n=900), tmp_path / "data")
    assert len({len(text.split()) for text in dataset.codes("composition")[0]}) > 1
    assert leaveout.train("probe", dataset, tmp_path / "run").metrics["czsl"]["best_seen"] > 0.8
