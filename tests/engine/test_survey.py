from dataclasses import replace

from homolog.formats.common.options import Options
from homolog.formats.import_plan import file_beside, plan_steps
from homolog.formats.reading import read_steps
from homolog.learning.progress import finish
from homolog.project import Project
from homolog.project.merging import Rules
from homolog.training.survey import survey


def test_a_survey_says_what_each_task_has_or_lacks(leaves):
    first = next(iter(leaves.instances.values()))
    supplies = survey(replace(leaves, instances={first.key: first}, pairs=())).supplies
    assert supplies["placing"] == ("1 labelled image to learn from.", True)
    assert not supplies["matching"].is_enough


def test_importing_a_table_again_would_change_nothing(leaves, tmp_path):
    table, images = tmp_path / "labels.csv", [key.image for key in leaves.instances][:2]
    table.write_text("image,keypoint,x,y\n" + "".join(f"{image},tip,5,6\n" for image in images))
    (tmp_path / "labels-pairs.csv").touch()
    reading = finish(read_steps([table], None, Options()))
    first = finish(plan_steps(Project(), reading, "none", Options(), Rules()))
    again = finish(plan_steps(first.merge.project, reading, "none", Options(), Rules()))
    assert (first.changes, first.new_images, again.changes, again.new_images) == (True, 2, False, 0)
    assert (file_beside(table, "pairs").name, file_beside(table, "curves")) == ("labels-pairs.csv", None)
