import pytest
import xlsxwriter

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


@pytest.fixture
def workbook(tmp_path):
    """Save sheets, each a list of rows, as a workbook."""

    def save(**sheets):
        path = tmp_path / "table.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return save
