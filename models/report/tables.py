"""The report's tables, for the page and for the terminal."""

from dataclasses import dataclass

from leaveout.models.report import papers
from leaveout.models.report.experiments import Experiment, Study

_DCI = ("disentanglement", "completeness", "informativeness")


@dataclass(frozen=True)
class Table:
    """Cells of plain text. The caption says what kind of data the figures stand on."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def markdown(self) -> str:
        """Aligned, so that it reads on a terminal too."""
        cells = [[cell.replace("|", "\\|") for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
        return "\n\n".join(filter(None, [self.caption, "\n".join(lines), self.note]))


def cell(experiment: Experiment, *keys: str, percent: bool = False) -> str:
    """A mean with half the width of its 95% interval."""
    shown = [f"{100 * x:.1f}" if percent else f"{x:.3f}" for x in experiment.figure(*keys) if x is not None]
    return " ±".join(shown) or "–"


def study_tables(study: Study) -> list[Table]:
    """The tables of each family of models that the study has."""
    caption = f"{study.title} ({study.provenance.kind} data)"
    makers = {"selection": _selection, "encoders": _encoders, "masked": _masked}
    tables = []
    for family, make in makers.items():
        if experiments := [each for each in study.experiments if each.family == family]:
            tables += make(study, experiments, caption)
    return tables


def _table(
    study: Study, experiments: list[Experiment], caption: str, columns: dict[str, str], note: str = ""
) -> Table:
    """`columns` maps each heading to the dotted path of its metric."""
    rows = [
        [
            study.label(each),
            str(each.seeds),
            *(cell(each, *path.split("."), percent=each.family == "masked") for path in columns.values()),
        ]
        for each in experiments
    ]
    return Table(caption, ["model", "seeds", *columns], rows, note)


def _selection(study: Study, experiments: list[Experiment], caption: str) -> list[Table]:
    first = experiments[0]
    best_word = [cell(first, "test_novel", key).split(" ")[0] for key in ("best_word", "best_word_all")]
    columns = {"accuracy": "test_novel.accuracy", "accuracy_all": "test_novel.accuracy_all"}
    left_out = _table(study, experiments, f"{caption}: selection on left-out descriptions", columns)
    left_out.rows.append(["a perfect reader of the best single word", "–", *best_word])
    if printed := papers.selection_figures(study):
        left_out.header.append("the paper's accuracy")
        for row, model in zip(left_out.rows, [*(each.run.model for each in experiments), ""], strict=True):
            row.append(printed.get(model, "–"))

    columns = {"train accuracy": "train.accuracy", "test_seen accuracy_all": "test_seen.accuracy_all"}
    columns |= {key.replace("_", " "): f"czsl.{key}" for key in ("best_seen", "best_novel", "harmonic_mean")}
    note = papers.BLENDER_TRAINING if printed and study.source == "blender" else ""
    seen = _table(study, experiments, f"{caption}: seen against novel", columns | {"AUC": "czsl.auc"}, note)
    return [left_out, seen]


def _encoders(study: Study, experiments: list[Experiment], caption: str) -> list[Table]:
    columns = {"MIG": "disentanglement.mig"}
    columns |= {f"DCI {key}": f"disentanglement.dci_{key}" for key in _DCI} | {"box IoU": "train.box_iou"}
    return [_table(study, experiments, f"{caption}: the VAE against the true factors", columns)]


def _masked(study: Study, experiments: list[Experiment], caption: str) -> list[Table]:
    pairs = {
        f"{name} top-{k}": f"{part}.top{k}"
        for name, part in (("new", "test_novel"), ("seen", "test_seen"))
        for k in (1, 5)
    }
    apart = {f"new {role} top-1": f"test_novel.{role}_top1" for role in ("verb", "noun")}
    ours = _table(study, experiments, f"{caption}: masked verb and noun, in percent", pairs | apart)
    printed = Table(
        "The ARTNet paper's Table 1, in percent (real EPIC-KITCHENS video, its own split; not measured here)",
        ["model", *pairs],
        [[model, *(f"{value:.2f}" for value in values)] for model, values in papers.MASKED.items()],
        ""
        if study.provenance.kind == "real"
        else f"Figures on {study.provenance.kind} data do not reproduce these.",
    )
    return [ours, printed]
