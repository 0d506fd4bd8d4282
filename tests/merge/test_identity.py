"""What a recording knows of its process."""

import socket

import pytest

from harness import Recording
from harness.journal import entries_named
from harness.programs import fake

CASES = {
    "nothing": ("", {}, (None, None, None)),
    "torchrun under srun": ("", {"RANK": 5, "WORLD_SIZE": 8, "SLURM_PROCID": 0}, (5, 8, None)),
    "mpi": ("", {"OMPI_COMM_WORLD_RANK": 1, "OMPI_COMM_WORLD_SIZE": 2}, (1, 2, None)),
    "an option": ("rank=7,executor=e1", {"RANK": 5, "WORLD_SIZE": 8}, (7, None, "e1")),
    "spark on kubernetes": ("", {"SPARK_EXECUTOR_ID": 3}, (None, None, "3")),
    "another meaning": ("", {"RANK": "captain", "SPARK_EXECUTOR_ID": "secret"}, (None,) * 3),
}


@pytest.mark.parametrize(("options", "env", "expected"), CASES.values(), ids=CASES)
def test_the_rank_comes_from_an_option_or_from_the_launcher(jvm, options, env, expected):
    run = fake().run(jvm, "Launches", 1, options=f"export=off,{options}", env=env)
    [process] = entries_named(run.out, "process")
    assert (process["rank"], process["world_size"], process["executor"]) == expected
    facts = run.report["recording"]
    assert (facts["host"], facts.get("rank")) == (socket.gethostname(), expected[0])
    assert run.trace["distributedInfo"]["rank"] == (expected[0] or 0)


def test_the_folder_can_be_named_by_the_rank_and_the_host_by_the_user(jvm):
    options = f"out={jvm.folder}/rank-%r,host=trainer,export=off"
    fake().run(jvm, "Launches", 1, options=options, env={"PMI_RANK": 12})
    assert Recording(jvm.folder / "rank-12").report["recording"]["host"] == "trainer"


def test_a_rank_that_is_no_number_stops_the_jvm_with_the_fix(jvm):
    run = fake().run(jvm, "Launches", 1, options="rank=-1", expect=2)
    assert "use a whole number" in run.stderr
