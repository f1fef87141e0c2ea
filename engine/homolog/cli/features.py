"""Pretrained features on the command line: nothing is downloaded without a yes."""

import argparse
import sys
from typing import TYPE_CHECKING

from homolog.cli.terminal import run_with_bar
from homolog.errors import FeaturesError

if TYPE_CHECKING:
    from homolog.features import Features
    from homolog.model import Model


def add_feature_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("DINOv2 features")
    group.add_argument("--download", action="store_true", help="fetch the weights if need be, without asking")
    group.add_argument("--features-folder", metavar="FOLDER", help="use the model.safetensors in this folder")


def open_model(args: argparse.Namespace) -> "Model":
    from homolog.model import load_model

    model = load_model(args.model, features_folder=args.features_folder)
    ensure_features(model.features, download=args.download)
    return model


def ensure_features(features: "Features", *, download: bool) -> None:
    if features.backbone is None:
        return
    if features.folder is None and not features.is_available():
        if not (download or _agrees(features.backbone.weights.question)):
            raise FeaturesError(
                f"{features.title}'s weights are not on this computer. Add --download to fetch them once, "
                "or --features-folder to say where they are."
            )
        run_with_bar(f"Downloading {features.title}", features.backbone.weights.download_steps())
    features.load()


def _agrees(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
