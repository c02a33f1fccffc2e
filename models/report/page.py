"""From studies to the page: tables, audits and pictures, all inside one file."""

import base64
import io
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from leaveout import datagen
from leaveout.datagen.support import LeaveoutError, preview_figure, progress, quoted, write_atomic
from leaveout.models import catalogue
from leaveout.models.encoders.plots import encoder_figures
from leaveout.models.report import rotation
from leaveout.models.report.experiments import Experiment, Study, find_studies
from leaveout.models.report.tables import Table, study_tables
from leaveout.models.runs import seeds
from leaveout.models.runs.run import Run


@dataclass(frozen=True)
class _Section:
    title: str
    provenance: datagen.Provenance
    tables: list[Table]
    audit: list[str]
    pictures: list[tuple[str, str]]  # caption, data URL


def write_report(runs: Sequence[str | Path], out: str | os.PathLike[str]) -> str:
    """Write the page for the runs at or below the given folders, and return its tables as Markdown."""
    path = Path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise LeaveoutError(f"{path} does not name a page.\nEnd --out in .html.")
    studies = find_studies([runs] if isinstance(runs, str | Path) else runs)
    sweep = rotation.find_sweep(studies)
    shown = [study for study in studies if not any(study is other for other in sweep[1:])]
    sections = []
    with progress(len(shown), "report", "section") as advance:
        for study in shown:
            section = _section(study)
            if sweep and study is sweep[0]:
                curve = ("Accuracy against rotation", _data_url(rotation.sweep_figure(sweep)))
                tables, pictures = rotation.sweep_tables(sweep), [curve, *section.pictures]
                section = replace(section, title="toy, rotated", tables=tables, pictures=pictures)
            sections.append(section)
            advance(1)

    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, template.render(sections=sections).encode())
    return "\n\n".join(table.markdown() for section in sections for table in section.tables)


def _section(study: Study) -> _Section:
    encoders = [encoder for each in study.experiments if (encoder := _vae_inside(each))]
    tables = study_tables(replace(study, experiments=[*study.experiments, *encoders[:1]]))
    if study.dataset is None or study.split is None:
        audit = ["The data set has moved or changed since training, so there is no audit and no picture."]
        return _Section(study.title, study.provenance, tables, audit, [])
    sizes = ", ".join(f"{part} {n:,}" for part, n in study.split.sizes.items() if n)
    audit = [f"Rows: {sizes}.", f"Held out: {quoted(study.split.held_out) or 'nothing'}.", *study.split.notes]
    audit += datagen.audit(study.dataset, study.split)["findings"]
    figures = [("Samples", preview_figure(study.dataset, study.split))]
    figures += _model_figures(study, study.dataset, study.split)
    return _Section(study.title, study.provenance, tables, audit, [(c, _data_url(f)) for c, f in figures])


def _vae_inside(experiment: Experiment) -> Experiment | None:
    """The VAEs that a selection experiment used, if they were scored on its own data set."""
    folders = [folder / "encoder" for folder in seeds.run_folders(experiment.path)]
    runs = [Run(folder) for folder in folders if (folder / "run.json").exists()]
    if not runs or not runs[0].metrics.get("disentanglement"):
        return None
    if runs[0].record["dataset"]["fingerprint"] != experiment.run.record["dataset"]["fingerprint"]:
        return None
    return Experiment(experiment.path, runs[0], seeds.summarize({run.seed: run.metrics for run in runs}))


def _model_figures(
    study: Study, dataset: datagen.Dataset, split: datagen.Split
) -> Iterator[tuple[str, Figure]]:
    """Each kind of picture once, from the last model that draws it: ARTNet rather than its baselines."""
    masked = [each for each in study.experiments if each.family == "masked"]
    figures: dict[str, tuple[str, Figure]] = {}
    for experiment in [each for each in study.experiments if each.family != "masked"] + masked[-1:]:
        run = experiment.run
        if run.model not in catalogue.names():  # a user's model that this process has not registered
            continue
        drawn = catalogue.package(run.task).figures(run, dataset.path)
        if (run.path / "encoder" / "run.json").exists() and "Latent traversals" not in figures:
            drawn = encoder_figures(Run(run.path / "encoder"), dataset, split.train) | drawn
        for title, figure in drawn.items():
            figures[title] = (f"{title}: {study.label(experiment)}, seed {run.seed}", figure)
    yield from figures.values()


def _data_url(figure: Figure) -> str:
    drawn, packed = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is drawn as a box
        figure.savefig(drawn, format="png", dpi=110)
    Image.open(drawn).convert("RGB").save(packed, "webp", quality=90)
    return f"data:image/webp;base64,{base64.b64encode(packed.getvalue()).decode()}"
