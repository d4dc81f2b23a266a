"""`patchwood report`."""

from typing import Annotated

import typer

from patchwood.cli.options import JsonFlag, ModelName, VersionOption
from patchwood.cli.output import counted, percent, print_json, print_table, say
from patchwood.client import Client
from patchwood.client.replies import Quality, Report

_CONFUSIONS_SHOWN = 3
_ID_SHOWN = 12


def report(
    model: ModelName,
    version: VersionOption = None,
    mistakes: Annotated[int, typer.Option(min=0, help="The most mistakes to list.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Show a version's accuracy on held-out pictures, and those most likely to be mislabelled."""
    with Client() as client:
        found = client.report(model, version=version)
    if as_json:
        print_json(found)
        return
    say(f"Version {found.version} of '{model}'")
    say(describe_quality(found))
    for warning in found.warnings:
        say(f"Warning: {warning}")
    say()
    _print_classes(found)
    _print_mistakes(found, mistakes)


def describe_quality(quality: Quality) -> str:
    basis = f"{counted(quality.evaluated, 'held-out picture')} ({quality.validation})"
    if quality.interval is None:
        return f"The accuracy cannot be told from {basis}."
    low, high = map(percent, quality.interval)
    return (
        f"Accuracy {percent(quality.accuracy)} (95% interval {low} to {high}), "
        f"balanced {percent(quality.balanced_accuracy)}, on {basis}."
    )


def _print_classes(found: Report) -> None:
    def taken_for(label: str) -> str:
        others = {other: count for other, count in found.confusion.get(label, {}).items() if other != label}
        commonest = sorted(others, key=lambda other: -others[other])[:_CONFUSIONS_SHOWN]
        return ", ".join(f"{other} ({others[other]})" for other in commonest)

    print_table(
        ("class", "pictures", "recall", "precision", "most often taken for"),
        (
            (label, own.count, percent(own.recall), percent(own.precision), taken_for(label))
            for label, own in found.classes.items()
        ),
    )


def _print_mistakes(found: Report, most: int) -> None:
    if shown := [own for own in found.suspects if own.predicted != own.label][:most]:
        say()
        say(f"{len(shown):,} of {counted(len(found.mistakes), 'mistake')}, the most likely to be mislabelled first:")
        print_table(
            ("file", "label", "predicted", "confidence"),
            ((own.file or own.id[:_ID_SHOWN], own.label, own.predicted, percent(own.confidence)) for own in shown),
        )
