"""The `.homolog` project file: a zip archive of JSON, arrays and models. docs/formats.md describes it."""

from homolog.formats.project_file.archive import SUFFIX, VERSION, is_project_file
from homolog.formats.project_file.reading import load_project
from homolog.formats.project_file.writing import ProjectWriter, save_project

__all__ = ["SUFFIX", "VERSION", "ProjectWriter", "is_project_file", "load_project", "save_project"]
