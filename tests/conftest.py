import pytest

from homolog.sample import sample_project


@pytest.fixture(autouse=True)
def private_descriptor_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.getbasetemp() / "descriptors"
    monkeypatch.setattr("homolog.vision.cache.default_folder", lambda: folder)


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    """The built-in sample. Its images are shared, so a test must not change them."""
    return sample_project(tmp_path_factory.mktemp("leaves"))


@pytest.fixture(scope="session")
def leaf_model(leaves):
    from homolog import train

    return train(leaves)
