"""Commands that train and measure the hypernetwork."""

from pathlib import Path
from typing import Annotated

import typer

from organizer.cli.common import AsJson, Config, opened, print_json, print_table, say
from organizer.system.errors import UsageError
from organizer.system.terminal import counted

LABELS = typer.Option(metavar="CSV_OR_FOLDER", help="A CSV with a path column, or folders ATTRIBUTE/VALUE/photo.")
MEASURES = {
    "accuracy": "accuracy",
    "precision": "precision",
    "coverage": "coverage",
    "found": "found",
    "mean_found": "mean found",
    "map": "mAP",
    "recall_at_1": "R@1",
    "recall_at_5": "R@5",
    "global_map": "global mAP",
    "kmeans_accuracy": "k-means",
}


def train(
    context: typer.Context,
    labels: Annotated[Path | None, LABELS] = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Return to the previous checkpoint.")] = False,
    config: Config = None,
) -> None:
    """Learn from your library, corrections and any labels.

    Example: organizer train --labels labels.csv
    """
    from organizer.jobs import pipeline, training

    if rollback and labels:
        raise UsageError("--rollback takes no labels.")
    with opened(context, config) as (catalog, settings):
        if rollback:
            number = training.roll_back(catalog)
            say(f"Checkpoint {number} is current again." if number else "The network is as it was before any training.")
            return
        report = pipeline.run(catalog, settings, pipeline.Stage.TRAIN, labels=labels).trained
    assert report
    told = [counted(n, noun) for n, noun in ((report.corrections, "correction"), (report.labels, "label")) if n]
    say(f"Trained on {counted(report.photos, 'photo')}, with {' and '.join(told) or 'no corrections or labels'}.")
    for name, (before, after) in report.held_out.items():
        say(f"  {name}: {after}% right on held-out labels, against {before}% before")
    for name, share in report.changed.items():
        if share:
            say(f"  {name}: {share}% of photos have another likeliest album")
    if report.accepted:
        say(f"Checkpoint {report.checkpoint} is current. Albums follow at the next regroup.")
    else:
        say("That is worse, so the network stays as it was and any new labels are not kept.")


def evaluate(
    context: typer.Context, labels: Annotated[Path, LABELS], as_json: AsJson = False, config: Config = None
) -> None:
    """Score the model and albums against labels.

    Figures are in percent. Nothing is learnt, and corrected photos are left out.

    Example: organizer eval --labels labels.csv
    """
    from organizer.jobs.evaluating import evaluate

    with opened(context, config) as (catalog, settings):
        results = evaluate(catalog, settings, labels)
    if as_json:
        print_json(results)
        return
    for name, result in results.items():
        methods = {"organizer": result} | result["baselines"]
        rows = ([method, *map(scores.get, MEASURES)] for method, scores in methods.items())
        print_table([(f"{name} ({result['photos']} photos)", *MEASURES.values()), *rows])
        say()
