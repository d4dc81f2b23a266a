"""What the tests of the commands, the client and the README share."""

from pathlib import Path

from tests.helpers import draw

README = Path(__file__).parent.parent / "README.md"


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def class_folders(seeds=range(2), kinds=("bricks", "waves")):
    return {f"{kind}/{seed}.jpg": draw(kind, seed) for kind in kinds for seed in seeds}
