import pytest


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "recall.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "recall.csv"

    return save
