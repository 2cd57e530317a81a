import pytest

from folthret.data import DataSettings, load_dataset


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, in a folder with an awkward name."""
    folder = tmp_path / "my données"
    folder.mkdir()

    def write_file(content, name="data.csv"):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def load(write):
    """Load a text with all its rows for training, in the file's order."""

    def load_text(content, target="y", encoding=None, **settings):
        settings = {"test_fraction": 0, "shuffle": False, **settings}
        return load_dataset(DataSettings(write(content), target, **settings), 0, encoding)

    return load_text
