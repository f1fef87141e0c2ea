"""Why a file is not read: by its format's name where that can be told, and with a way to bring it in."""

import re

from homolog.errors import FormatError
from homolog.formats.tables.columns import COLUMNS, ask_for_columns
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table, find_columns
from homolog.images.listing import is_image_name

_NEEDED = ("image", "keypoint", "x", "y")
_TO_CSV = "Save its points as a table with the columns image, keypoint, x and y, in pixels"
_TO_CARRY = (
    "To carry it to another image, load it with the Annotations button of Align or Series, or give it to "
    f"--carry. To learn from it: {_TO_CSV.lower()}"
)
_IN_3D = "Its points are in 3D and in real units, and Homolog works in the pixels of 2D images"
_TO_TPS = "Write it as TPS with geomorph's writeland.tps or with tpsUtil"
# A matrix's kind, rows, columns and missing-value flag: with labels, with "dim=", or below a comment.
_NTS = (
    r"^ *[1-3] +[0-9]+([LBE] +[0-9]+[LBE]?| +[0-9]+L) +[01]\b|^ *[1-3]( +[0-9]+){3}.* dim *="
    r'|\A".*\n *[1-3] +[0-9]+ +[0-9]+ +[01]\b'
)
# The kind of file, a sign in its first lines, what it is, and what to do.
_SIGNS = (
    ("text", r"# Markups fiducial file", "a 3D Slicer markups file", _IN_3D),
    ("json", r'slicer.*markups-schema|"markups"\s*:', "a 3D Slicer markups file", _IN_3D),
    ("text", _NTS, "an NTS (NTSYS) file", _TO_TPS),
    ("text", r"^\[individuals\]", "a Morphologika file", _TO_TPS),
    ("text", r"\A# (AmiraMesh|Avizo)", "an Amira landmark set", _IN_3D),
    ("text", r"\AVersion 1\.0\s+[0-9]+\s+[SCP][0-9]", "a Landmark Editor file", _IN_3D),
    ("text", r"region_shape_attributes|spatial_coordinates", "from the VGG Image Annotator (VIA)", _TO_CSV),
    ("json", r'"_via_|"shape_attributes"', "from the VGG Image Annotator (VIA)", _TO_CSV),
    ("json", r'"pose_keypoints(_2d)?"', "OpenPose's output", _TO_CSV),
    ("json", r'"type"\s*:\s*"Feature(Collection)?"', "GeoJSON, as QuPath writes it", _TO_CARRY),
    ("json", r'"BigWarpLandmarks"|"movingPoints"', "BigWarp's JSON", "Export its landmarks as CSV"),
    ("json", r'"classTitle"', "a Supervisely annotation", "Export it as COCO keypoints"),
    ("xml", r"<annotation>", "a Pascal VOC annotation", "Export keypoints as COCO or CVAT XML"),
    (
        "xml",
        r"<CellCounter_Marker_File",
        "from ImageJ's Cell Counter",
        "Measure its markers, and save the table",
    ),
    ("xml", r"<TrackMate", "a TrackMate file", _TO_CSV),
    ("xml", r"<PickedPoints", "MeshLab's picked points", _IN_3D),
    ("xml", r"<svg|<html", "a drawing or a web page", "Choose the file that holds the labels"),
    ("xml", r"office:spreadsheet", "an old Excel workbook", "Save it as .xlsx or CSV"),
)
# In a file's bytes.
_BINARY_SIGNS = (
    ("zip", b"opendocument.spreadsheet", "an OpenDocument spreadsheet", "Save it as .xlsx or CSV"),
    ("zip", b"Index/Document.iwa", "a Numbers spreadsheet", "Export it as .xlsx or CSV"),
    ("zip", b".npy", "a NumPy archive, such as a model", "Choose the file that holds the labels"),
    ("hdf5", b"track_occupancy", "SLEAP's analysis file", "Use the .slp that it was exported from"),
    ("hdf5", b"nwb_version", "an NWB file", "Convert it to .slp with sleap-io"),
)


def refuse_by_name(source: Source) -> None:
    """Before any format is asked, since some of these would pass for a table."""
    head = "".join(line[:2000] for line in source.head)
    for kind, sign, what, advice in _SIGNS:
        if source.kind == kind and re.search(sign, head, re.MULTILINE | re.IGNORECASE):
            raise source.error(f"is {what}, which Homolog does not read. {advice}.")


def refusal(source: Source) -> FormatError:
    for kind, sign, what, advice in _BINARY_SIGNS:
        if source.kind == kind and sign in source.data:
            return source.error(f"is {what}, which Homolog does not read. {advice}.")
    if source.kind == "zip":
        return source.error("is an archive. Unpack it, and choose its folder.")
    if source.kind != "text":
        return source.error(
            f"is {source.kind.upper()}, but of no tool that Homolog knows. Export CSV or COCO."
        )
    if not "".join(source.head).strip():
        return source.error("is empty. Choose the file that holds the labels.")
    needed = {role: COLUMNS[role] for role in _NEEDED}
    numbers = Table.any(source)
    known = find_columns(numbers.header.cells, COLUMNS) if numbers and numbers.has_titles else {}
    if table := Table.find(source, lambda cells: len(find_columns(cells, needed)) >= 2):
        absent = [role for role in _NEEDED if role not in find_columns(table.header.cells, needed)]
        cause = f"o column is titled {' or '.join(absent)}. The header needs image, keypoint, x and y."
        return (
            ask_for_columns(numbers, f"N{cause}", known)
            if numbers
            else table.error(f"n{cause}", table.header)
        )
    cause = "has no header that Homolog knows. A plain table starts with the line image,keypoint,x,y."
    if numbers:
        return ask_for_columns(numbers, f"The table {cause}", known)
    if Table.find(source, lambda cells: len(cells) > 1 and any(map(is_image_name, cells))):
        cause += " A table of groups goes under Images → Table → Fill, or is given as --specimens."
    return source.error(cause)
