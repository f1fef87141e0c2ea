"""Choosing specimens by what the specimen table says of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from homolog.project.records import Instance, Project
from homolog.project.specimen_table import TableField, cell_text, specimen_id

EMPTY = "(empty)"


@dataclass(frozen=True)
class SpecimenFilter:
    """A specimen passes if, in each of these fields, it has one of the values."""

    wanted: Mapping[TableField, frozenset[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.wanted)

    def passes(self, project: Project, instance: Instance) -> bool:
        return all(cell_text(project, instance, each) in values for each, values in self.wanted.items())

    def wanting(self, field: TableField, values: frozenset[str]) -> "SpecimenFilter":
        """With no values, the field no longer matters."""
        wanted = {**self.wanted, field: values}
        return replace(self, wanted={each: chosen for each, chosen in wanted.items() if chosen})

    @property
    def text(self) -> str:
        """Such as "sex: f; site: north or south"."""
        return "; ".join(
            f"{each.title}: {' or '.join(value or EMPTY for value in sorted(values))}"
            for each, values in self.wanted.items()
        )


def searched_text(instance: Instance) -> str:
    """What a search finds a specimen by, besides its image."""
    facts = instance.specimen
    return " ".join([instance.key.name, specimen_id(instance), *facts.columns.values(), facts.excluded or ""])
