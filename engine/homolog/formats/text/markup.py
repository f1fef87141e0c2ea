"""XML and YAML, read without expanding entities or running anything."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from homolog.errors import FormatError, SaveError
from homolog.formats.text import json_values
from homolog.formats.text.source import Source

_ROOT = re.compile(r"<!--.*?-->|<([A-Za-z_][\w.:-]*)", re.DOTALL)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def root_tag(source: Source) -> str:
    return next((tag[1] for tag in _ROOT.finditer(source.text, endpos=2**16) if tag[1]), "")


def parse_xml(source: Source) -> Element:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import fromstring

    try:
        return fromstring(source.text.lstrip("\ufeff \t\r\n"))
    except DefusedXmlException as error:
        raise source.error("defines XML entities, which are never expanded. Export it again.") from error
    except ElementTree.ParseError as error:
        raise source.error(f"is not valid XML ({error}). Mend it there, or export the file again.") from error


def attribute(element: Element, name: str) -> str:
    """Within `json_values.reading`, which names the record."""
    return json_values.text(json_values.field(element.attrib, name))


def xml_text(root: Element, path: object) -> str:
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode")
    if bad := _NOT_IN_XML.search(text):
        around = text[max(bad.start() - 20, 0) : bad.end() + 20]
        raise SaveError(
            f"Could not write {path}: XML allows no control character, as in {around!r}. Rename it."
        )
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def read_yaml(path: Path, unread: list[str] | None = None) -> dict[Any, Any]:
    """A tool's settings beside its labels. Empty if the file is absent, or is noted in `unread`.

    Every value is text, since versions of YAML disagree on which are numbers: a name may be "01" or "no".
    """
    import yaml

    try:
        settings = yaml.load("".join(Source(path).lines()).replace("\xa0", " "), yaml.BaseLoader)
    except (FormatError, yaml.YAMLError, RecursionError, ValueError):
        if unread is not None:
            unread.append(path.name)
        return {}
    return settings if isinstance(settings, dict) else {}


def yaml_text(settings: Mapping[str, object]) -> str:
    """Text that starts like a number is quoted. DeepLabCut reads YAML 1.2, where a bare 08 is 8."""
    import yaml

    class QuotingDumper(yaml.SafeDumper):
        pass

    QuotingDumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\.?[0-9_]"), None)
    return yaml.dump(dict(settings), Dumper=QuotingDumper, sort_keys=False, default_flow_style=None)
