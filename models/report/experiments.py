"""Finding runs, and grouping them by the data and split that they were measured on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from leaveout import datagen
from leaveout.datagen.support import LeaveoutError, note
from leaveout.models import catalogue
from leaveout.models.runs import seeds
from leaveout.models.runs.run import Run


@dataclass(frozen=True)
class Experiment:
    """A run, or the runs of several seeds. Pictures come from the first."""

    path: Path
    run: Run
    metrics: dict[str, Any]

    @property
    def family(self) -> str:
        return self.run.task

    @property
    def seeds(self) -> int:
        return len(self.metrics.get("seeds", [self.run.seed]))

    def figure(self, *keys: str) -> tuple[float | None, float | None]:
        """A metric's mean and half the width of its 95% interval, where it has them."""
        mean: Any = self.metrics
        width: Any = self.metrics.get("interval")
        for key in keys:
            mean, width = (mean or {}).get(key), (width or {}).get(key)
        return mean, width


@dataclass
class Study:
    """The experiments on one split of one data set."""

    title: str
    source: str
    provenance: datagen.Provenance
    dataset: datagen.Dataset | None  # None if it has moved or changed since
    split: datagen.Split | None
    experiments: list[Experiment] = field(default_factory=list)

    def label(self, experiment: Experiment) -> str:
        """The model, the pretrained weights that ran, and the folder if that is needed to tell it apart."""
        model, pretrained = experiment.run.model, experiment.metrics.get("pretrained")
        twins = Counter((each.run.model, each.metrics.get("pretrained")) for each in self.experiments)
        details = [pretrained, str(experiment.path.name) if twins[model, pretrained] > 1 else None]
        return f"{model} ({', '.join(filter(None, details))})" if any(details) else model


def find_studies(paths: Sequence[str | Path]) -> list[Study]:
    """The runs at or below `paths`, grouped, with the models in their usual order."""
    folders: dict[Path, Path] = {}
    for path in map(Path, paths):
        found = {folder.resolve(): folder for folder in _experiment_folders(path)}
        if not found:
            raise LeaveoutError(f"there is no run in {path}.\nGive folders that `models train` wrote.")
        folders |= found
    studies: dict[str, Study] = {}
    for experiment in map(_load, folders.values()):
        key = experiment.run.record["split"]["fingerprint"]
        if key not in studies:
            studies[key] = _study_of(experiment.run)
        studies[key].experiments.append(experiment)
    for study in studies.values():
        study.experiments.sort(key=lambda experiment: catalogue.position(experiment.run.model))
    return list(studies.values())


def _experiment_folders(path: Path) -> Iterator[Path]:
    if (path / "run.json").exists() or seeds.run_folders(path) != [path]:
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.is_symlink() and not child.name.startswith("."):
                yield from _experiment_folders(child)


def _load(path: Path) -> Experiment:
    folders = seeds.run_folders(path)
    runs = [Run(folder) for folder in folders]
    if folders == [path]:
        return Experiment(path, runs[0], runs[0].metrics)
    seeds.check_alike(path, runs)
    return Experiment(path, runs[0], seeds.summarize({run.seed: run.metrics for run in runs}))


def _study_of(run: Run) -> Study:
    record, name = run.record["dataset"], run.record["split"]["name"]
    title = Path(record["path"]).name + ("" if name == "novel" else f', split "{name}"')
    study = Study(
        title,
        record["source"],
        datagen.Provenance(run.record["dataset"]["provenance"], record["note"]),
        None,
        None,
    )
    try:
        dataset = run.dataset()
    except LeaveoutError as error:
        note(f"Warning: {title} gets no audit and no pictures: {str(error).splitlines()[0]}")
    else:
        study.dataset, study.split = dataset, run.split(dataset)
    return study
