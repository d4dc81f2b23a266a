"""`forest` and its dense SIFT against VLFeat and 512-component GMMs, on one core."""

from collections.abc import Iterator

from benchmarks import vlfeat
from benchmarks.gmm import GmmClassifier
from benchmarks.speed.bench import Bench
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import on_cores, over, take_turns
from patchwood.features.extractors import Sift
from patchwood.features.sift import dense_sift
from patchwood.pictures.decode import decode


def measure(bench: Bench) -> Iterator[Row]:
    model, files, sift = bench.trained("forest").local, bench.files(15), Sift()
    # The GMMs score no quicker for being well fitted.
    gmm = GmmClassifier(bench.scenes(2), 0, bench.pool)
    pictures = [decode(data, sift.area) for data in files]
    labelling = {"in-process": over(files, model.classify), "VLFeat, PCA and GMMs": over(files, gmm.predict)}
    describing = {
        "in-process": over(pictures, lambda pixels: dense_sift(pixels, sift.patch, sift.step)),
        "VLFeat": over(pictures, vlfeat.dense_sift),
    }
    with on_cores(1):
        labelled, described = take_turns(labelling, bench.rounds(3)), take_turns(describing, bench.rounds(9))
    yield from beside("Bytes to label, `forest`", labelled, "VLFeat, PCA and GMMs", 1 / 30)
    yield from beside("Dense SIFT", described, "VLFeat", 1 / 4)
