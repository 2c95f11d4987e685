"""Rebuild the tables and pictures of the README and the benchmarks page from the saved results."""

import argparse
import re
from functools import partial
from itertools import product
from pathlib import Path

import figures
import pandas as pd
from common import HERE, RESULTS, dataset_list
from scipy.stats import gmean

from tsdiscrim import compare
from tsdiscrim.evaluation.results import read_results

ROOT = HERE.parent
PAGES = ("README.md", "docs/benchmarks.md")
PUBLISHED = {
    "HC2": "HIVE-COTE 2",
    "MR-Hydra": "MultiRocket-Hydra",
    "MiniROCKET": "MiniRocket",
    "WEASEL-2": "WEASEL 2.0",
    "WEASEL-1": "WEASEL 1",
    "TDE": "TDE",
    "BOSS": "BOSS",
    "QUANT": "QUANT",
    "multichannel/HC2": "HIVE-COTE 2",
    "multichannel/ROCKET": "ROCKET",
    "multichannel/DrCIF": "DrCIF",
    "multichannel/InceptionT": "InceptionTime",
    "multichannel/TDE": "TDE",
}
LISTS = ("regular", "multichannel", "irregular", "quick")
OURS = ("WordRidge", "DiscriminativeVSM")
RIVALS = (
    *(
        (ours, theirs)
        for theirs in ("MiniRocketClassifier", "QUANTClassifier", "WEASEL_V2")
        for ours in OURS
    ),
    ("SAXVSM", "pyts"),
    ("SAXVSM", "saxpy"),
    ("VLWEA", "WEASEL"),
)
PEERS = ("MiniRocketClassifier", "QUANTClassifier")
HEADLINE_MODELS = {
    "**`WordRidge`**": ("word-ridge", "WordRidge"),
    "**`DiscriminativeVSM`**": ("discriminative-vsm", "DiscriminativeVSM"),
    "HIVE-COTE 2 (published)": ("HIVE-COTE 2 (published)", None),
    "MiniRocket (published)": ("MiniRocket (published)", None),
    "QUANT (published)": ("QUANT (published)", None),
    "`SAXVSM`, the baseline": ("sax-vsm", None),
}
HEADLINE_LISTS = {
    "small": "Speed over MiniRocket / QUANT, 6 small datasets",
    "large": "The same, 6 large datasets",
}
MEASURES = {
    "seconds": "fit + predict",
    "one_series_seconds": "one series",
    "cold_seconds": "first use",
}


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
            datasets = accuracies.index.str.replace("_(eq|nmv)$", "", regex=True)
            columns.setdefault(f"{name} (published)", []).append(
                accuracies.groupby(datasets).mean()
            )
    return pd.DataFrame({name: pd.concat(parts) for name, parts in columns.items()})


def compare_columns(accuracies):
    """Compare the models of a (dataset, model) table, on the datasets that all have."""
    rows = accuracies.rename_axis(index="dataset", columns="model").stack().rename("accuracy")
    return compare(rows.reset_index())


def league(comparison, leader):
    """Tabulate each model's mean and rank, and the leader's record against it."""
    table = comparison.table[["mean", "rank"]].round({"mean": 4, "rank": 2})
    table[f"{leader} wins/ties/loses"] = [comparison.record(leader, model) for model in table.index]
    table["p (Holm)"] = comparison.p_values[leader].map("{:.2g}".format)
    table.iloc[table.index.get_loc(leader), 2:] = "–"
    return table.rename(columns={"mean": "accuracy"})


def accuracy_report(runs, published):
    """Yield (name, table or figure) for each list, with the models that ran on all of it."""
    ours = runs.pivot_table("accuracy", "dataset", "model")
    lists = {name: ours.index.intersection(dataset_list(name)) for name in LISTS}
    for name, datasets in lists.items():
        if datasets.empty:
            continue
        accuracies = ours.join(published).loc[datasets].dropna(axis=1)
        leader = accuracies.filter(items=ours.columns).mean().idxmax()
        own = runs[runs.dataset.isin(datasets)]
        comparison = compare_columns(accuracies)
        table = league(comparison, leader)
        table["log loss"] = own.pivot_table("log_loss", "dataset", "model").mean().round(3)
        table["runs each"] = own.groupby("model").size() / len(datasets)
        yield name, table.rename_axis(f"{len(datasets)} datasets")
        if name == "regular":
            yield "critical-difference", comparison.plot().figure
    if set(pair := ["discriminative-vsm", "sax-vsm"]) <= set(ours):
        yield "scatter", compare_columns(ours[pair]).plot_scatter(*pair).figure


def ablation_report(frame, runs):
    tables = {
        family: rows.pivot_table("accuracy", "dataset", "variant", sort=False)
        for family, rows in frame.groupby("family", sort=False)
    }
    searched = runs[runs.dataset.isin(frame.dataset)].pivot_table("accuracy", "dataset", "model")
    names = {"sax-vsm": "classic", "sax-vsm-discriminative": "discriminative"}
    if set(names) <= set(searched):
        tables["one view, searched"] = searched[[*names]].rename(columns=names).dropna()
    weightings, pair = {}, ["discriminative", "classic"]
    for family, table in tables.items():
        if "classic" in table:
            comparison = compare_columns(table[pair])
            weightings[family] = {
                **table.mean().round(4),
                "discriminative against classic": comparison.record(*pair),
                "p": f"{comparison.p_values.loc[*pair]:.2g}",
            }
    yield "weightings", pd.DataFrame(weightings).T


def speed_report(frame):
    frame = frame.assign(seconds=frame.fit_seconds + frame.predict_seconds)
    yield "speed", figures.speed(frame[frame.list == "curve"])
    frame, ratios = frame[frame.list != "curve"], {}
    for part, (ours, theirs) in product(frame.list.unique(), RIVALS):
        own, rival = (
            frame[(frame.list == part) & (frame.model == m)].set_index("dataset")
            for m in (ours, theirs)
        )
        gains = (rival[list(MEASURES)] / own[list(MEASURES)]).dropna()
        if len(gains):
            means = {MEASURES[column]: f"{gmean(gain):.1f}×" for column, gain in gains.items()}
            least = f"{gains.seconds.min():.1f}×"
            ratios[f"{ours} against {theirs}, {part} list ({len(gains)})"] = {
                "on the worst dataset": least
            } | means
    order = [*MEASURES.values()]
    order.insert(1, "on the worst dataset")
    yield "ratios", pd.DataFrame(ratios).T[order].rename_axis("times faster (datasets)")
    fast = frame[frame.list.isin(["small", "untuned", "large"]) & (frame.model != "WEASEL_V2")]
    cells = fast.seconds.map(three_digits) + " (" + fast.accuracy.map("{:.3f}".format) + ")"
    times = fast.assign(cells=cells).pivot_table(
        "cells", ["dataset", "n_train"], "model", "first", sort=False
    )
    yield (
        "times",
        times.reset_index("n_train")
        .astype({"n_train": int})
        .rename(columns={"n_train": "training series"})
        .rename_axis("seconds (accuracy)"),
    )


def headline_table(accuracies, speed):
    """Return the README's table: mean accuracies, and speed over that of each peer."""
    seconds = speed.assign(seconds=speed.fit_seconds + speed.predict_seconds)
    seconds = seconds.pivot_table("seconds", ["list", "dataset"], "model")
    rows = {}
    for name, (accuracy_name, speed_name) in HEADLINE_MODELS.items():
        row = rows[name] = {}
        for part, heading in (("regular", "UCR"), ("multichannel", "UEA")):
            datasets = dataset_list(part)
            own = accuracies.reindex(index=datasets, columns=[accuracy_name])[accuracy_name]
            if own.notna().all():
                row[f"Accuracy, {len(datasets)} {heading} datasets"] = f"{own.mean():.3f}"
        for part, heading in HEADLINE_LISTS.items() if speed_name else ():
            gains = seconds.loc[part, list(PEERS)].div(seconds.loc[part, speed_name], axis=0)
            row[heading] = " / ".join(f"{gmean(gains[peer]):.1f}×" for peer in PEERS)
    return pd.DataFrame(rows).T.rename_axis("Model")


def trust_report(frame):
    table = frame.pivot_table("value", ["part", "what"], "model", sort=False)
    table = table.map("{:.3f}".format, na_action="ignore")
    yield "trust", table.drop("channels").droplevel("part").rename_axis("")
    screened = table.loc["channels"][::2]
    unscreened = table.loc["channels"][1::2].to_numpy()
    yield "channels", (screened + " (" + unscreened + ")").rename_axis("telling channels")


def timelines_report(frame):
    columns = {"true": "true events", "f1": "event F1", "steps": "steps right"}
    yield "timelines", frame.round(3).rename(columns=columns).set_index("data")


def stream_report(frame):
    table = frame.iloc[[0, len(frame) // 2 - 1, -1]].map(three_digits).set_index("samples")
    table.columns = ["times real time", "memory, MB"]
    yield "stream", table.rename_axis("after samples")


def sound_report(frame):
    means = frame.groupby("model", sort=False)[["accuracy", "seconds"]].mean()
    yield "sound", means.assign(accuracy=means.accuracy.round(3), seconds=means.seconds.round(1))


def solver_report(frame):
    table = frame.set_index("dataset")
    table.loc["mean"] = table.mean()
    yield "solver", table.map("{:.4f}".format).rename_axis("accuracy")


def resamples_report(frame):
    lists = {dataset: name for name in LISTS[:3] for dataset in dataset_list(name)}
    runs = frame.assign(list=frame.dataset.map(lists))
    table = runs.pivot_table("accuracy", "model", "list")
    yield "resamples", table.map("{:.4f}".format).rename_axis("resamples 1 and 2")


def kernels_report(frame):
    yield "kernels", frame.set_index("what").assign(value=frame.value.map(three_digits).to_numpy())


def scaling_report(frame):
    table = frame.drop(columns="part").set_index("model").map(three_digits, na_action="ignore")
    yield "scaling", table.rename(columns=lambda name: name.removeprefix("n_").replace("_", " "))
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


def firmware_report(frame):
    budgets = frame.max_flash.map(", in {:.0f} kB".format, na_action="ignore").fillna("")
    table = pd.DataFrame(
        {
            "model": frame.model + ", " + frame.n_views.astype(str) + " views" + budgets,
            "views kept": frame.kept_views,
            "flash, kB": frame.flash.round(1),
            "RAM, kB": frame.ram.round(1),
            "million instructions, M4F": frame.instructions.round(2),
            "M0+": frame.m0_instructions.round(2),
            "accuracy in C": frame.accuracy.round(4),
            "in Python": frame.python_accuracy.round(4),
            "same label": frame.agreement.round(4),
            "largest difference": frame.largest_difference.round(3),
        }
    )
    yield "firmware", table.set_index(frame.data)


def three_digits(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def plain_report(name, frame):
    """Show a table as it was saved, by its first column."""
    table = frame.set_index(frame.columns[0])
    yield name, table.map(lambda v: v if isinstance(v, str) else f"{v:z.4g}", na_action="ignore")


OTHER_REPORTS = {
    **{
        name: partial(plain_report, name)
        for name in (
            "ranges",
            "alarms",
            "alarm_costs",
            "adapting",
            "adapting_harm",
            "regression",
            "made_up_numbers",
            "boards",
            "detector_costs",
            "detector_agreement",
            "overlaps",
            "reading",
            "releases",
            "views",
        )
    },
    "speed": speed_report,
    "trust": trust_report,
    "solver": solver_report,
    "resamples": resamples_report,
    "kernels": kernels_report,
    "scaling": scaling_report,
    "vlwea": vlwea_report,
    "explanations": explanations_report,
    "firmware": firmware_report,
    "timelines": timelines_report,
    "stream": stream_report,
    "sound": sound_report,
}


def fill_tables(page, tables):
    """Write each table between its two markers."""

    def fill(match):
        text = tables[match[1]].astype(object).fillna("–").to_markdown(disable_numparse=True)
        return f"<!-- table: {match[1]} -->\n{text}\n<!-- end -->"

    return re.sub(r"<!-- table: (\w+) -->\n.*?<!-- end -->", fill, page, flags=re.DOTALL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--results", type=Path, default=RESULTS / "accuracy.csv", help="from evaluate"
    )
    parser.add_argument("--published", type=Path, help="tsml-eval's <model>_accuracy.csv files")
    parser.add_argument("--out", type=Path, default=ROOT, help="default: the project's folder")
    args = parser.parse_args()

    runs = load_runs(args.results)
    published = published_accuracies(args.published, runs["resample"].unique())
    parts = list(accuracy_report(runs, published))
    accuracies = runs.pivot_table("accuracy", "dataset", "model").join(published)
    parts.append(("headline", headline_table(accuracies, pd.read_csv(RESULTS / "speed.csv"))))
    reports = OTHER_REPORTS | {"ablation": partial(ablation_report, runs=runs)}
    for name, report in reports.items():
        if (path := RESULTS / f"{name}.csv").exists():
            parts += report(pd.read_csv(path))

    tables = {name: part for name, part in parts if isinstance(part, pd.DataFrame)}
    (args.out / "docs" / "figures").mkdir(parents=True, exist_ok=True)
    for name, part in parts:
        if not isinstance(part, pd.DataFrame):
            part.savefig(args.out / "docs" / "figures" / f"{name}.png", dpi=110)
    for page in PAGES:
        text = fill_tables((ROOT / page).read_text("utf-8"), tables)
        (args.out / page).write_text(text, "utf-8")
        print(f"Wrote {args.out / page}")


if __name__ == "__main__":
    main()
