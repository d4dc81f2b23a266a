import pytest

from tests.dialects.vision import Trained, dataset_of, fill, finish, predictor_of, trainer_of


@pytest.fixture(scope="session")
def trainer(client):
    return trainer_of(client)


@pytest.fixture(scope="session")
def predictor(client):
    return predictor_of(client)


@pytest.fixture
def project(trainer, name):
    """The id of an empty project, whose dataset has the name `name`."""
    return trainer.create_project(name).id


@pytest.fixture(scope="session")
def trained(client, trainer):
    """A project with one iteration, published as `Live`. Tests leave it as it is."""
    project = trainer.create_project("Wände & Wellen").id
    tags = fill(trainer, project, count=5)
    iteration = finish(trainer, project, trainer.train_project(project)).id
    assert trainer.publish_iteration(project, iteration, "Live", "a resource") is True
    return Trained(project, dataset_of(client, project), tags, iteration)
