"""Rebuild the tables and pictures of docs/benchmarks.md from the saved results."""

import argparse
import re
from functools import partial
from pathlib import Path

import figures
import pandas as pd
from common import FIGURES, RESULTS, dataset_list
from ranking import differences, league, p_value, record
from scipy.stats import gmean

from tsdiscrim.evaluation.results import read_results

PUBLISHED = {
    "HC2": "HIVE-COTE 2",
    "MR-Hydra": "MultiRocket-Hydra",
    "MiniROCKET": "MiniRocket",
    "WEASEL-2": "WEASEL 2.0",
    "WEASEL-1": "WEASEL 1",
    "TDE": "TDE",
    "BOSS": "BOSS",
}
RIVALS = (
    ("DiscriminativeVSM", "MiniRocketClassifier"),
    ("WordRidge", "MiniRocketClassifier"),
    ("DiscriminativeVSM", "WEASEL_V2"),
    ("WordRidge", "WEASEL_V2"),
    ("SAXVSM", "pyts"),
    ("SAXVSM", "saxpy"),
    ("VLWEA", "WEASEL"),
)


def load_runs(path):
    runs = pd.DataFrame(read_results(path)).query("error == ''")
    if (runs.groupby("model").parameters.nunique() > 1).any():
        raise SystemExit(f"{path} holds one model with different parameters; keep them apart.")
    return runs.assign(seconds=runs.fit_seconds + runs.predict_seconds)


def published_accuracies(folder, resamples):
    """Return a (dataset, model) table, over the same resample numbers as our runs."""
    columns = {}
    for stem, name in PUBLISHED.items():
        if folder and (path := folder / f"{stem}_accuracy.csv").exists():
            accuracies = pd.read_csv(path, index_col=0)[[str(r) for r in resamples]].mean(axis=1)
            # The peers needed irregular datasets padded (_eq) or filled (_nmv).
            columns[f"{name} (published)"] = accuracies.groupby(
                accuracies.index.str.replace("_(eq|nmv)$", "", regex=True)
            ).mean()
    return pd.DataFrame(columns)


def accuracy_report(runs, published):
    """Yield (name, table or figure) for each list, with the models that ran on all of it."""
    ours = runs.pivot_table("accuracy", "dataset", "model")
    lists = {
        name: ours.index.intersection(dataset_list(name))
        for name in ("regular", "irregular", "quick")
    }
    for name, datasets in lists.items():
        if datasets.empty:
            continue
        accuracies = ours.join(published).loc[datasets].dropna(axis=1)
        leader = accuracies.filter(items=ours.columns).mean().idxmax()
        own = runs[runs.dataset.isin(datasets)]
        table = league(accuracies, leader)
        table["log loss"] = own.pivot_table("log_loss", "dataset", "model").mean().round(3)
        table["runs each"] = own.groupby("model").size() / len(datasets)
        yield name, table.rename_axis(f"{len(datasets)} datasets")
        if name == "regular" and accuracies.shape[1] > 1:
            yield "critical-difference", figures.critical_difference(accuracies)
        if name == "quick":
            seconds = own.pivot_table("seconds", "dataset", "model").dropna(axis=1).apply(gmean)
            yield (
                "accuracy-time",
                figures.accuracy_against_time(accuracies.mean()[seconds.index], seconds),
            )
    challengers = ours.columns.intersection(["sax-vsm-discriminative", "discriminative-vsm"])
    if "sax-vsm" in ours and len(challengers):
        yield "scatter", figures.scatter(ours, "sax-vsm", challengers)


def ablation_report(frame, runs):
    tables = {
        family: rows.pivot_table("accuracy", "dataset", "variant", sort=False)
        for family, rows in frame.groupby("family", sort=False)
    }
    searched = runs[runs.dataset.isin(frame.dataset)].pivot_table("accuracy", "dataset", "model")
    names = {"sax-vsm": "classic", "sax-vsm-discriminative": "discriminative"}
    if set(names) <= set(searched):
        tables["one view, searched"] = searched[[*names]].rename(columns=names).dropna()
    weightings = {
        family: {
            **table.mean().round(4),
            "discriminative against classic": record(table.discriminative, table.classic),
            "p": f"{p_value(table.discriminative, table.classic):.2g}",
        }
        for family, table in tables.items()
        if "classic" in table
    }
    yield "weightings", pd.DataFrame(weightings).T
    choices = {
        family: {
            variant: f"{100 * differences(table[variant], table.default).mean():+.2f}"
            for variant in table.columns.drop("default")
        }
        for family, table in tables.items()
        if "default" in table
    }
    yield "choices", pd.DataFrame(choices).rename_axis("change in accuracy, in points")


def speed_report(frame):
    frame = frame.assign(seconds=frame.fit_seconds + frame.predict_seconds)
    by_model = dict(list(frame.set_index("dataset").groupby("model", sort=False)))
    times = {
        name: {
            "datasets": len(rows),
            "fit (s)": gmean(rows.fit_seconds),
            "predict (s)": gmean(rows.predict_seconds),
            "one series (ms)": 1000 * gmean(rows.one_series_seconds),
            "cold (s)": rows.cold_seconds.max(),
            "peak (MB)": rows.peak_megabytes.max(),
            "accuracy": rows.accuracy.mean(),
        }
        for name, rows in by_model.items()
    }
    yield "times", pd.DataFrame(times).T.map(three_digits)
    measures = {
        "fit + predict": "seconds",
        "one series": "one_series_seconds",
        "cold": "cold_seconds",
    }
    ratios = {
        f"{ours} against {theirs}": {
            label: f"{gmean((by_model[theirs][column] / by_model[ours][column]).dropna()):.1f}×"
            for label, column in measures.items()
        }
        for ours, theirs in RIVALS
    }
    yield "ratios", pd.DataFrame(ratios).T.rename_axis("times faster")


def kernels_report(frame):
    yield "kernels", frame.set_index("what").assign(value=frame.value.map(three_digits).to_numpy())


def scaling_report(frame):
    frame = frame.sort_values(
        ["part", "model", "n_series", "length"], ascending=[False, True, True, True]
    )
    steps = frame.fit_seconds / frame.groupby(["part", "model"]).fit_seconds.shift()
    table = frame.assign(time_over_last=steps).drop(columns="part").set_index("model")
    yield (
        "scaling",
        table.map(three_digits, na_action="ignore").rename(columns=lambda c: c.replace("_", " ")),
    )
    yield "scaling", figures.scaling(frame)


def vlwea_report(frame):
    means = frame.groupby(["method", "setting"], sort=False)[["share_kept", "accuracy"]].mean()
    table = (
        means.round(4).reset_index("setting").rename(columns={"share_kept": "share of words kept"})
    )
    yield "vlwea", table.rename_axis(f"{frame.dataset.nunique()} datasets")
    yield "vlwea-selection", figures.selection(means)


def explanations_report(frame):
    yield "explanations", frame.set_index("model").T.map(three_digits)


def three_digits(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


OTHER_REPORTS = {
    "speed": speed_report,
    "kernels": kernels_report,
    "scaling": scaling_report,
    "vlwea": vlwea_report,
    "explanations": explanations_report,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--results", type=Path, default=RESULTS / "accuracy.csv", help="from evaluate"
    )
    parser.add_argument("--published", type=Path, help="tsml-eval's <model>_accuracy.csv files")
    parser.add_argument("--out", type=Path, default=FIGURES.parent, help="default: the docs folder")
    args = parser.parse_args()

    runs = load_runs(args.results)
    parts = list(
        accuracy_report(runs, published_accuracies(args.published, runs["resample"].unique()))
    )
    reports = OTHER_REPORTS | {"ablation": partial(ablation_report, runs=runs)}
    for name, report in reports.items():
        if (path := RESULTS / f"{name}.csv").exists():
            parts += report(pd.read_csv(path))

    page = (FIGURES.parent / "benchmarks.md").read_text("utf-8")
    page = re.sub(r"(<!-- table: \w+ -->\n).*?(<!-- end -->)", r"\1\2", page, flags=re.DOTALL)
    (args.out / "figures").mkdir(parents=True, exist_ok=True)
    for name, part in parts:
        if isinstance(part, pd.DataFrame):
            text = part.astype(object).fillna("–").to_markdown(disable_numparse=True)
            page = page.replace(f"<!-- table: {name} -->\n", f"<!-- table: {name} -->\n{text}\n")
        else:
            part.savefig(args.out / "figures" / f"{name}.png", dpi=110)
    (args.out / "benchmarks.md").write_text(page, "utf-8")
    print(f"Wrote {args.out / 'benchmarks.md'}")


if __name__ == "__main__":
    main()
