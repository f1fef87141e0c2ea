"""Reading back the IDs and columns that an export wrote into a table of labels."""

from collections.abc import Collection

from homolog.formats.common.findings import FoundInstance
from homolog.formats.specimens.writing import ID_TITLE, unwrapped
from homolog.formats.text.table import Row, Table
from homolog.project import SpecimenFacts


class FactReader:
    """They are `specimen_id` and the columns straight after it. Others may be about a point, or anything."""

    def __init__(self, table: Table, used: Collection[int]) -> None:
        titles = table.header.cells
        first = titles.index(ID_TITLE) if ID_TITLE in titles else len(titles)
        stop = next((n for n in range(first, len(titles)) if n in used or not titles[n]), len(titles))
        self.columns = range(first, stop)
        self._titles = {column: unwrapped(titles[column]) for column in self.columns[1:]}

    def read(self, row: Row, draft: FoundInstance) -> None:
        """A specimen's first row counts."""
        if self.columns and draft.specimen == SpecimenFacts():
            cells = {title: row.cell(column) for column, title in self._titles.items() if row.cell(column)}
            draft.specimen = SpecimenFacts(row.cell(self.columns[0]), cells)
