"""The specimen table: editing it, filling it, and taking it into the exports."""

import csv
from dataclasses import replace
from datetime import datetime

import openpyxl
import pytest

import homolog
from homolog.cli import main
from homolog.errors import FormatError, InputError
from homolog.formats.specimens.reading import with_specimen_table
from homolog.formats.specimens.writing import write_specimen_table
from homolog.images.newcomers import decline_images, new_images
from homolog.project import Instance, InstanceKey, Keypoint, Measure, Project, Scale, SpecimenFacts
from homolog.project import specimen_table as table
from homolog.project.groups import specimen_groups
from homolog.project.name_parts import Cutting, cells_from_parts
from homolog.project.specimen_table import EXCLUDED, ID, REASON, SCALE, TableField, with_cells
from homolog.project.study import specimen_columns
from homolog.reports.shapes import write_measurements

SEX, SITE = TableField("column", "sex"), TableField("column", "site")


def study(folder, *names):
    keys = [InstanceKey(str(folder / name)) for name in names]
    instances = {
        key: Instance(key, {"a": Keypoint(1, 2), "b": Keypoint(9 + n, 3), "c": Keypoint(5, 8 + n * n)})
        for n, key in enumerate(keys)
    }
    return Project(instances, names=("a", "b", "c"), sizes={key.image: (40, 30) for key in keys}), keys


def column(project, field):
    field = TableField("column", field) if isinstance(field, str) else field
    return [table.cell_text(project, each, field) for each in project.instances.values()]


def filled(project, folder, text, encoding="utf-8"):
    (folder / "table.csv").write_text(text, encoding=encoding)
    return with_specimen_table(project, str(folder / "table.csv"))


def rows_of(path, separator=","):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter=separator))


@pytest.fixture
def wings(tmp_path):
    """Four specimens, of which the second is excluded."""
    project, keys = study(tmp_path, "a.png", "b.png", "c.png", "d.png")
    cells = [(key, ID, f"W{n}") for n, key in enumerate(keys)]
    cells += [(key, SEX, sex) for key, sex in zip(keys, "fmmf", strict=True)]
    cells += [(keys[0], TableField("column", "x"), "-3.5"), (keys[2], TableField("column", "x"), "=1+1")]
    project = with_cells(project, [*cells, (keys[1], REASON, "torn")])
    return replace(project, scales={key.image: Scale(1 / 3, "mm") for key in keys})


def test_cells_take_what_people_type(tmp_path):
    project, (a, b, c) = study(tmp_path, "a.png", "b.png", "c.png")
    cells = [(a, SCALE, "50 px/mm"), (b, SCALE, "0,5 um per pixel"), (a, SEX, " f "), (b, EXCLUDED, "X")]
    project = with_cells(project, [*cells, (c, EXCLUDED, "wing torn")])
    assert project.scales == {a.image: Scale(0.02, "mm"), b.image: Scale(0.5, "µm")}
    assert [each.specimen.excluded for each in project.instances.values()] == [None, "", "wing torn"]
    assert with_cells(project, [(a, REASON, ""), (a, SEX, "f"), (c, EXCLUDED, "yes")]) is project
    assert with_cells(project, [(c, REASON, "")]).instances[c].specimen.excluded == ""
    emptied = with_cells(project, [(a, SEX, "")])
    assert specimen_columns(emptied) == ["sex"] and emptied.instances[a].specimen == SpecimenFacts()
    with pytest.raises(InputError, match="50 px/mm"):
        with_cells(project, [(a, SCALE, "50")])


def test_columns_keep_their_order_and_their_titles_apart(wings):
    project = table.rename_column(table.add_column(wings, "site"), "sex", "Sex")
    assert specimen_columns(project) == ["Sex", "x", "site"] and column(project, "Sex") == list("fmmf")
    assert column(table.remove_column(project, "Sex"), "Sex") == [""] * 4
    for title in ("SITE", "id", " "):
        with pytest.raises(InputError):
            table.add_column(project, title)


def test_groups_come_from_the_first_column_that_makes_some_or_from_folders(tmp_path):
    project, keys = study(tmp_path, "n/1.png", "n/2.png", "s/3.png", "s/4.png")
    project = with_cells(project, [(key, TableField("column", "mass"), key.title) for key in keys])
    assert list(specimen_groups(project).values()) == list("nnss")
    project = with_cells(project, [(key, SEX, sex) for key, sex in zip(keys, "fmfm", strict=True)])
    assert list(specimen_groups(project).values()) == list("fmfm")


def test_a_table_names_images_as_people_do(tmp_path):
    project, _ = study(tmp_path, "a/Wing1.png", "b/Wing1.png", "b/wing2.png", "b/007.png", "b/lone.png")
    rows = [
        "Flies; 2024",
        "Sex;File;mass",
        "f;a\\wing1.PNG;1,5",
        "",
        "m;C:/old/b/wing1.tif;2",
        "m;WING2",
        "j;7",
    ]
    project, notes = filled(project, tmp_path, "\n".join([*rows, "f;c/lone.png"]), "utf-16")
    assert column(project, "Sex") == ["f", "m", "m", "j", ""]
    assert column(project, "mass")[:2] == ["1.5", "2"]
    assert "without a row: 1, such as lone.png" in notes[0] and "line 8: “c/lone.png”" in notes[1]


def test_two_spellings_of_a_group_are_pointed_out_and_only_a_yes_or_a_reason_excludes(tmp_path):
    project, _ = study(tmp_path, "a.png", "b.png", "c.png")
    project, notes = filled(project, tmp_path, "file,type,exclude\na,Aa,No.\nb,aa,N/A\nc,aa,bent\n")
    assert notes == ["Excluded: c.png (bent).", "In type, “Aa” and “aa” are kept as two groups."]


def test_a_moved_study_and_rows_by_id_are_matched(tmp_path):
    project, _ = study(tmp_path, "1.png", "2.png")
    project, _ = filled(project, tmp_path, ",photo,ID\n1,D:/x/2.png,k9\n2,D:/x/1.png,k8\n")
    assert column(project, ID) == ["k8", "k9"] and not specimen_columns(project)
    project, _ = filled(project, tmp_path, "n,voucher,site\n1,K9,north\n5,K8,south\n")
    project, notes = filled(project, tmp_path, "ID,Site\nk8,east\nk9,\n")
    assert column(project, SITE) == ["east", "north"] and "site “south”, now “east”" in notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,sex\na,f\na,m\n", "line 3: a.png has another sex on line 2"),
        ("file,sex\nother,f\n", "names none of the specimens"),
        ("a.png,f\nb.png,m\n", "row of titles above it"),
        ("file,sex,Sex\na,f,m\n", "two columns are called"),
        ("file,px/mm\na,big\n", "line 2: .* is not a scale"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        filled(study(tmp_path, "a.png", "b.png")[0], tmp_path, text)


def test_a_table_of_groups_that_is_opened_as_labels_says_where_it_belongs(tmp_path):
    (tmp_path / "groups.csv").write_text("image,sex\na.png,f\n")
    with pytest.raises(FormatError, match="Images → Table"):
        homolog.read_labels(tmp_path / "groups.csv")


def test_a_workbook_gives_the_sheet_that_names_the_specimens(tmp_path):
    project, _ = study(tmp_path, "a.png", "b.png")
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    sheet = book.create_sheet("Wings")
    for row in (
        ["Season one"],
        [None, "Image", "caught", "Pixels per mm", "scale", "Exclude", "Reason"],
        [None, "a", datetime(2024, 5, 1), 40, 10, False, "looks odd"],
        [None, "b", None, None, 10, True, "torn"],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    project, _ = with_specimen_table(project, str(tmp_path / "t.xlsx"))
    assert column(project, "caught") == ["2024-05-01", ""] and column(project, "scale") == ["10", "10"]
    assert column(project, SCALE) == ["0.025 mm/px", ""]
    assert [each.specimen.excluded for each in project.instances.values()] == [None, "torn"]


def test_names_and_folders_are_cut_into_columns(tmp_path):
    project, keys = study(tmp_path, "north/f/H_e_emma - 12L.png", "south/m/H_m__7R.png")

    def cut(cutting, titles):
        return with_cells(project, cells_from_parts(project, keys, cutting, titles))

    named = cut(Cutting(at_digits=True), {0: "species", 1: "Species", 2: "race", 3: "id", 4: "side"})
    assert [column(named, each) for each in ("species", "race", ID, "side")] == [
        ["H_e", "H_m"],
        ["emma", ""],
        ["12", "7"],
        ["L", "R"],
    ]
    assert column(cut(Cutting(separators="-", from_end=True), {1: "last"}), "last") == ["12L", "H_m__7R"]
    assert column(cut(Cutting(of_folders=True), {1: "sex"}), SEX) == ["f", "m"]


def test_the_exported_table_reads_back_whole(wings, tmp_path):
    write_specimen_table(tmp_path / "out.csv", wings)
    bare = replace(study(tmp_path, "a.png", "b.png", "c.png", "d.png")[0])
    project, notes = with_specimen_table(bare, str(tmp_path / "out.csv"))
    assert project == wings and notes == ["Excluded: b.png (torn)."]
    assert [row["x"] for row in rows_of(tmp_path / "out.csv")] == ["-3.5", "", "'=1+1", ""]


@pytest.mark.parametrize("format", ["csv", "wide"])
def test_tables_of_labels_carry_the_columns_and_not_the_excluded(wings, tmp_path, format):
    notes = homolog.write_labels(wings, tmp_path / "out.csv", format)
    assert "Left out: excluded in the specimen table: b.png (torn)." in notes
    rows = {(row["image"], row["specimen_id"], row["sex"]) for row in rows_of(tmp_path / "out.csv")}
    assert rows == {("a.png", "W0", "f"), ("c.png", "W2", "m"), ("d.png", "W3", "f")}
    for key, instance in homolog.read_labels(tmp_path / "out.csv").instances.items():
        assert instance == wings.instances[key]


def test_tps_and_morphoj_get_the_ids_with_a_file_of_columns(wings, tmp_path):
    homolog.write_labels(wings, tmp_path / "w.tps")
    homolog.write_labels(wings, tmp_path / "w.txt", "morphoj")
    ids = [line[3:] for line in (tmp_path / "w.tps").read_text().splitlines() if line.startswith("ID=")]
    assert ids == [row["Id"] for row in rows_of(tmp_path / "w.txt", "\t")] == ["W0", "W2", "W3"]
    for rows in (rows_of(tmp_path / "w-specimens.csv"), rows_of(tmp_path / "w-classifiers.txt", "\t")):
        assert [(row["ID"], row["sex"]) for row in rows] == [("W0", "f"), ("W2", "m"), ("W3", "f")]
    assert [key.title for key in homolog.read_labels(tmp_path / "w.txt").instances] == [
        "a.png",
        "c.png",
        "d.png",
    ]
    assert any("IDs and columns" in note for note in homolog.write_labels(wings, tmp_path / "w.json"))


def test_measurements_and_commands_obey_the_table(wings, tmp_path, capsys):
    notes = write_measurements(tmp_path / "m.csv", replace(wings, measures=(Measure("ab", ("a", "b")),)))
    assert "b.png (torn)" in notes[0]
    assert [row["specimen_id"] for row in rows_of(tmp_path / "m.csv")] == ["W0", "W2", "W3"]
    labels, facts, out = (str(tmp_path / name) for name in ("labels.csv", "facts.csv", "out.csv"))
    homolog.write_labels(study(tmp_path, "a.png", "b.png", "c.png", "d.png")[0], labels)
    write_specimen_table(facts, wings)
    for command in (["shapes", labels, "-o", out], ["convert", labels, out, "--to", "wide"]):
        assert main([*command, "--specimens", facts]) == 0
        assert [row["sex"] for row in rows_of(tmp_path / "out.csv")] == list("fmf")
        assert "b.png" in capsys.readouterr().err


def test_new_images_are_those_beside_the_projects_own(tmp_path):
    project, _ = study(tmp_path, "s/a/1.png", "s/b/1.png")
    for name in (
        "s/a/1.png",
        "s/a/10.jpg",
        "s/a/2.png",
        "s/a/._2.png",
        "s/a/x.csv",
        "s/b/1.png",
        "s/c/1.png",
        "3.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = new_images(project)
    assert found == [str(tmp_path / name) for name in ("s/a/2.png", "s/a/10.jpg", "s/c/1.png")]
    assert new_images(decline_images(project, found[1:])) == found[:1]
