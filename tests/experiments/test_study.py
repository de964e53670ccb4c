import csv
import os
import signal

import pytest
from support import WAREHOUSE

import ltlsynth as ls
from ltlsynth.experiments import executors, jobs, run_study

STUDY = """title = "<script>alert(1)</script>"
model = "maps/my warehouse.toml"
formula = "!lava U key"
seeds = 2
steps = 40_000

[[settings]]
name = "=1+1 $x$"

[[settings]]
method = "q"
grid = { exploration = [0.1, 0.5] }
random = { learning_rate = { log_uniform = [0.01, 0.5] } }
draws = 2
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/my warehouse.toml").write_text(WAREHOUSE.read_text("utf-8"))
    (tmp_path / "study.toml").write_bytes(b"\xef\xbb\xbf" + STUDY.replace("\n", " \r\n").encode())
    return tmp_path / "study.toml"


def table(folder, name="runs"):
    with open(folder / f"{name}.csv", encoding="utf-8", newline="") as rows:
        return [{key: value for key, value in row.items() if "seconds" not in key} for row in csv.DictReader(rows)]


def test_a_study_stores_resumes_and_never_mixes(file, tmp_path):
    def stop_at_three(done, total):
        if done == 3:
            raise KeyboardInterrupt

    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        run_study(file, out, progress=stop_at_three)
    study = run_study(file, out)
    assert (study.resumed, [row["runs"] for row in study.summary]) == (3, [2, 4, 4])
    rows = table(out)
    assert rows[0]["setting"] == "'=1+1 $x$"
    assert float(rows[1]["probability"]) == ls.learn("!lava U key", WAREHOUSE, steps=40_000, seed=1).probability
    assert ls.check(
        "!lava U key", WAREHOUSE, policy=ls.load_policy(out / f"policies/{rows[5]['run']}.zip")
    ).probability == float(rows[5]["probability"])
    assert "<script>" not in study.report.read_text("utf-8")
    assert {"settings.json", "versions.json", "curves.csv", "statistics.csv"} <= {path.name for path in out.iterdir()}

    (tmp_path / "maps/my warehouse.toml").write_text(WAREHOUSE.read_text("utf-8").replace("slip = 0.1", "slip = 0.2"))
    assert run_study(file, out, scale=0.5).resumed == 0
    assert {row["run"] for row in table(out)}.isdisjoint(row["run"] for row in rows)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("seeds =", "seed ="), "unknown key 'seed'; did you mean 'seeds'"),
        (("exploration", "exploraton"), "setting 'q'.*did you mean 'exploration'"),
        (("draws", "drows"), "did you mean 'draws'"),
        (("0.1, 0.5]", "0.1, 5.0]"), "exploration is a probability"),
        (("U key", "U kye"), "did you mean 'key'"),
        (('"q"', '"average"'), "absolute liveness"),
    ],
)
def test_a_file_is_checked_before_anything_runs(change, message, file, tmp_path):
    file.write_text(STUDY.replace(*change))
    with pytest.raises(ls.LtlSynthError, match=message):
        run_study(file, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_run_that_fails_or_kills_its_process_ends_no_other(file, tmp_path, monkeypatch):
    def unlucky(job):
        if job.arguments["seed"] == 1 and job.arguments["method"] == "auto":
            os._exit(1)
        job.arguments["steps"] *= -1 if job.arguments["seed"] == 0 and job.arguments["method"] == "auto" else 1
        return jobs.perform(job)

    monkeypatch.setattr(executors, "perform", unlucky)
    study = run_study(file, tmp_path / "out")
    assert ["steps must be" in study.failures[0], "process died" in study.failures[1]] == [True, True]
    assert [row["runs"] for row in study.summary] == [4, 4]


def test_a_cluster_that_loses_a_worker_gives_the_same_numbers(file, tmp_path):
    distributed = pytest.importorskip("distributed")
    file.write_text(STUDY.replace("40_000", "2_000_000"))
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        killed = []

        def kill_one(done, total):
            if done == 2:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], signal.SIGKILL)

        assert (
            run_study(file, tmp_path / "cluster", cluster=cluster.scheduler_address, progress=kill_one).failures == []
        )
    run_study(file, tmp_path / "local")
    assert killed
    assert all(
        table(tmp_path / "cluster", name) == table(tmp_path / "local", name)
        for name in ("runs", "curves", "statistics")
    )
