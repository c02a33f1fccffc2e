"""The IDE paper's Figure 3a: accuracy on toy data against the angle of rotation."""

from collections import defaultdict

from matplotlib.figure import Figure

from leaveout.models.report.experiments import Experiment, Study
from leaveout.models.report.tables import Table, cell

_METRICS = ("accuracy", "accuracy_all")
Curves = dict[tuple[str, str], dict[float, Experiment]]  # (model, setting) -> angle -> experiment


def find_sweep(studies: list[Study]) -> list[Study]:
    """The largest set of toy studies that differ only in angle and setting, if it has several angles."""
    alike = defaultdict(list)
    for study in studies:
        labels = [study.label(each) for each in study.experiments]
        if study.source == "toy" and study.dataset and study.split and len(set(labels)) == len(labels):
            manifest = study.dataset.manifest
            settings = manifest.settings
            alike[settings["n"], settings["noise"], manifest.seed, study.split.recipe].append(study)
    sweep: list[Study] = max(alike.values(), key=len, default=[])
    return sorted(sweep, key=_place) if len({_place(study)[0] for study in sweep}) > 1 else []


def sweep_tables(sweep: list[Study]) -> list[Table]:
    """A table for each protocol, with a row for each angle."""
    curves = _curves(sweep)
    header = ["angle", *(f"{model}, {setting}" for model, setting in curves)]
    seeds = " or ".join(map(str, sorted({each.seeds for study in sweep for each in study.experiments})))
    return [
        Table(
            f"toy (synthetic data): {metric} on left-out descriptions, by rotation; seeds: {seeds}",
            header,
            [
                [
                    f"{angle:g}°",
                    *(cell(c[angle], "test_novel", metric) if angle in c else "–" for c in curves.values()),
                ]
                for angle in sorted({_place(study)[0] for study in sweep})
            ],
            "Setting A trains on full descriptions, B on partial ones." if metric == _METRICS[0] else "",
        )
        for metric in _METRICS
    ]


def sweep_figure(sweep: list[Study]) -> Figure:
    """The same as curves, with 95% intervals."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    curves = _curves(sweep)
    models = list(dict.fromkeys(model for model, _ in curves))
    for axes, metric in zip(figure.subplots(1, 2, sharey=True), _METRICS, strict=True):
        for (model, setting), curve in curves.items():
            points = [each.figure("test_novel", metric) for each in curve.values()]
            means = [float("nan") if mean is None else mean for mean, _ in points]
            axes.errorbar(
                list(curve),
                means,
                [width or 0 for _, width in points],
                fmt="o-" if setting == "A" else "s--",
                color=f"C{models.index(model)}",
                markersize=4,
                label=f"{model}, setting {setting}",
            )
        axes.set(title=f"{metric} (synthetic data)", xlabel="rotation (degrees)", ylim=(0, 1.04))
        axes.set_xticks(sorted({angle for curve in curves.values() for angle in curve}))
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower left")
    return figure


def _place(study: Study) -> tuple[float, str]:
    settings = study.dataset.manifest.settings if study.dataset else {}
    return settings["rotate"], "B" if settings["partial"] else "A"


def _curves(sweep: list[Study]) -> Curves:
    curves: Curves = defaultdict(dict)
    for study in sweep:
        angle, setting = _place(study)
        for experiment in study.experiments:
            curves[study.label(experiment), setting][angle] = experiment
    return dict(sorted(curves.items()))
