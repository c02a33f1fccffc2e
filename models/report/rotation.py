"""The IDE paper's Figure 3a: accuracy on toy data against the angle of rotation."""

from collections import defaultdict

from matplotlib.figure import Figure

from leaveout.models.report.document import Cell, Picture, Table, estimate_cell
from leaveout.models.report.studies import Contender, Study
from leaveout.models.report.tables import interval_note

_FIGURES = ("accuracy", "accuracy_all")
Curves = dict[tuple[str, str], dict[float, Contender]]  # by model and setting, then by angle


def find_sweep(studies: list[Study]) -> list[Study]:
    """The largest set of toy studies that differ only in angle and setting, if it has several angles."""
    alike = defaultdict(list)
    for study in studies:
        if study.source == "toy" and study.dataset and study.split:
            manifest = study.dataset.manifest
            settings = manifest.settings
            alike[settings["n"], settings["noise"], manifest.seed, study.split.recipe].append(study)
    sweep: list[Study] = max(alike.values(), key=len, default=[])
    return sorted(sweep, key=_place) if len(_angles(sweep)) > 1 else []


def most_entangled(sweep: list[Study]) -> list[Study]:
    """For each setting, the study whose angle is nearest to 45°. These stand for the sweep."""
    nearest: dict[str, Study] = {}
    for study in sorted(sweep, key=lambda study: abs(_place(study)[0] % 90 - 45)):
        nearest.setdefault(_place(study)[1], study)
    return [nearest[setting] for setting in sorted(nearest)]


def sweep_tables(sweep: list[Study]) -> list[Table]:
    """A table for each protocol, with a row for each angle."""
    curves, contenders = _curves(sweep), [each for study in sweep for each in study.contenders]
    header = ["angle", *(f"{model}, {setting}" for model, setting in curves)]
    seeds = " or ".join(map(str, sorted({each.seeds for each in contenders})))
    tables = []
    for name in _FIGURES:
        rows = []
        for angle in _angles(sweep):
            found = [
                curve[angle].estimate(f"test_novel.{name}") if angle in curve else None
                for curve in curves.values()
            ]
            rows.append([Cell(f"{angle:g}°"), *map(estimate_cell, found)])
        caption = f"toy (synthetic data): {name} on left-out descriptions, by rotation; seeds: {seeds}"
        note = f"Setting A trains on full descriptions, B on partial ones. {interval_note(contenders, rows)}"
        tables.append(Table(caption, header, rows, note))
    return tables


def sweep_picture(sweep: list[Study]) -> Picture:
    """The same as curves, with 95% intervals."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    curves = _curves(sweep)
    models = list(dict.fromkeys(model for model, _ in curves))
    for axes, name in zip(figure.subplots(1, 2, sharey=True), _FIGURES, strict=True):
        for (model, setting), curve in curves.items():
            points = {
                angle: found for angle in curve if (found := curve[angle].estimate(f"test_novel.{name}"))
            }
            color, style = f"C{models.index(model)}", "o-" if setting == "A" else "s--"
            values = [point.value for point in points.values()]
            axes.plot(
                list(points), values, style, color=color, markersize=4, label=f"{model}, setting {setting}"
            )
            for angle, point in points.items():
                if point.interval:
                    axes.vlines(angle, *point.interval, color=color)
        axes.set(title=f"{name} (synthetic data)", xlabel="rotation (degrees)", ylim=(0, 1.04))
        axes.set_xticks(_angles(sweep))
        axes.grid(alpha=0.3)
    for text in figure.axes[0].legend(loc="lower left").get_texts():
        text.set_parse_math(False)
    return Picture("accuracy", "Accuracy against rotation", figure)


def _place(study: Study) -> tuple[float, str]:
    settings = study.dataset.manifest.settings if study.dataset else {}
    return settings["rotate"], "B" if settings["partial"] else "A"


def _angles(sweep: list[Study]) -> list[float]:
    return sorted({_place(study)[0] for study in sweep})


def _curves(sweep: list[Study]) -> Curves:
    curves: Curves = defaultdict(dict)
    for study in sweep:
        angle, setting = _place(study)
        for contender in study.contenders:
            curves[contender.label, setting][angle] = contender
    return dict(sorted(curves.items()))
