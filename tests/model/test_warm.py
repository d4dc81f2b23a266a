import subprocess
import sys

from patchwood.model import file
from patchwood.model.progress import Progress
from patchwood.model.train import train
from tests.helpers import drawn_examples
from tests.pretrained import network

SERVER = """
import gc, pathlib, sys, numba
from patchwood.model import evidence, file, methods, warm

def compiled():
    return sum(len(one.signatures) for one in gc.get_objects() if type(one) is numba.core.registry.CPUDispatcher)

warm.warm_up_serving()
before = compiled()
for path in sys.argv[1:]:
    warm.warm_model(file.loads(pathlib.Path(path).read_bytes()))
assert compiled() == before
assert not {"scipy.optimize", "scipy.cluster", "sklearn", "patchwood.model.train"} & set(sys.modules)
"""


def test_a_warm_server_needs_no_more_kernels_and_no_training_code(pool, tmp_path):
    for features in ("dinov2", "sift"):
        params = {"features": features, "resolution": 56}
        model = train(drawn_examples([0]), "auto", params, 0, pool, Progress(), network)
        (tmp_path / features).write_bytes(file.dumps(model))
    subprocess.run([sys.executable, "-c", SERVER, *tmp_path.iterdir()], check=True)
