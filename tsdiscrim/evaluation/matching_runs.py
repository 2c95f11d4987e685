"""Which runs can be compared like with like, among ours and published ones."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from tsdiscrim.evaluation.results import RANKED, as_frame, keep_latest, read_results
from tsdiscrim.support.text import listed


class Matched(NamedTuple):
    """Each model's mean figure on the same resamples of the same datasets."""

    figure: str
    scores: pd.DataFrame
    """(dataset, model)."""
    n_resamples: pd.Series
    """For each dataset."""
    left_out: list[str]
    """In sentences."""


def match_runs(results: Any, published: Any) -> Matched:
    """Keep the resamples of the datasets that every model has finished."""
    runs = _read_runs(results)
    figures = [name for name in RANKED if name in runs and runs[name].notna().any()]
    if len(figures) != 1:
        problem = "mix classifiers and regressors" if figures else "hold no finished run"
        raise ValueError(f"The results {problem}.")
    (figure,), left_out = figures, []
    asked = runs[["dataset", "resample"]].drop_duplicates()
    finished = []
    for model, of_model in runs.groupby("model", sort=False):
        if of_model[figure].isna().all():
            left_out.append(f"The model {model!r}: all its runs failed.")
            continue
        latest, n_others = keep_latest(of_model.dropna(subset=figure))
        finished.append(latest)
        if n_others:
            others = "other parameters, seeds or releases than its last"
            left_out.append(f"{n_others} runs of {model!r}: they have {others}.")
    runs = pd.concat(finished)
    table = runs.pivot(index=["dataset", "resample"], columns="model", values=figure)
    table = table.reindex(pd.MultiIndex.from_frame(asked), columns=runs["model"].unique())

    if "data_hash" in runs:
        n_versions = runs.groupby("dataset")["data_hash"].nunique()
        if changed := n_versions.index[n_versions > 1].tolist():
            left_out.append(f"{', '.join(map(repr, changed))}: the runs saw different data.")
            table = table.drop(changed, level="dataset")
    if published is not None:
        table = _join_published(table, _read_published(published, figure), left_out)
    left_out += _describe_holes(table)
    by_dataset = table.dropna().groupby("dataset", sort=False)
    if not by_dataset.ngroups or table.shape[1] < 2:
        raise ValueError(
            " ".join(["No dataset has results of two or more models, and of all.", *left_out])
        )
    return Matched(figure, by_dataset.mean(), by_dataset.size(), left_out)


def _read_runs(results: Any) -> pd.DataFrame:
    if isinstance(results, list | tuple):
        return pd.concat(map(_read_runs, results), ignore_index=True)
    if isinstance(results, str | os.PathLike):
        results = as_frame(read_results(results))
    if not {"dataset", "model"} <= set(getattr(results, "columns", ())):
        raise ValueError("results must be a result file, or rows with a dataset and a model.")
    runs = results.reset_index(drop=True)
    return runs if "resample" in runs else runs.assign(resample=0)


def _read_published(published: Any, figure: str) -> pd.DataFrame:
    """Return the (dataset, model) figures on the archive's own split."""
    if isinstance(published, pd.DataFrame):
        return published
    place = Path(published)
    paths = [place] if place.is_file() else sorted(place.glob(f"*_{figure}.csv"))
    if not paths or not paths[0].name.endswith(f"_{figure}.csv"):
        raise ValueError(f"{place} has no table that is named as <model>_{figure}.csv.")
    columns: dict[str, pd.Series] = {}
    for path in paths:
        table = pd.read_csv(path, index_col=0)
        if not all(dtype.kind in "fi" for dtype in table.dtypes) or table.index.has_duplicates:
            raise ValueError(f"{path} must have one row for each dataset, and only numbers after.")
        if table.columns.str.isdecimal().all():  # a column for each resample, or else each model
            table = table.reindex(columns=["0"])
            table.columns = [path.name.removesuffix(f"_{figure}.csv")]
        columns |= dict(table.items())
    return pd.DataFrame(columns).add_suffix(" (published)")


def _join_published(
    table: pd.DataFrame, published: pd.DataFrame, left_out: list[str]
) -> pd.DataFrame:
    """Join on resample 0, since tsml-eval drew the others in another way."""
    is_first = table.index.get_level_values("resample") == 0
    if not is_first.all():
        left_out.append("All resamples but 0: the published ones were drawn in another way.")
    table = table[is_first].join(published.rename_axis("dataset"), on="dataset")
    if foreign := table.columns[table.isna().all()].intersection(published.columns).tolist():
        left_out.append(f"The models {listed(foreign)}: they have none of these datasets.")
    return table.drop(columns=foreign)


def _describe_holes(table: pd.DataFrame) -> list[str]:
    """Return a sentence for each set of models that lacks some datasets or resamples."""
    holes = defaultdict(list)
    for dataset, rows in table.groupby("dataset", sort=False):
        if len(lacking := rows[rows.isna().any(axis=1)]):
            numbers = ", ".join(map(str, lacking.index.get_level_values("resample")))
            place = "" if len(lacking) == len(rows) else f" (resample {numbers})"
            holes[tuple(table.columns[lacking.isna().any()])].append(f"{dataset!r}{place}")
    return [
        f"{', '.join(places)}: there is no result of {listed(list(models))}."
        for models, places in holes.items()
    ]
