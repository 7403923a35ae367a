import pytest

from rulepeak.testing import samples


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def model(saved):
    """The file of a two-class model of id, age, cp, oldpeak, grade and sex."""
    return saved(samples.binary().to_json(), "model.json")
