"""A job that release 0.1.0 left half done is finished."""

import csv
import io
import json
import sqlite3
import threading
import zipfile
from contextlib import closing

from specimen.jobs.queues import Queues
from specimen.jobs.runner import Runner
from specimen.jobs.task import RESULTS, latest
from specimen.store.store import open_store


def test_a_scoring_whose_shards_are_done_is_joined(old):
    id = json.loads((old / "jobs.json").read_text())["scorings"]
    folder = old / "home" / "jobs" / id
    with zipfile.ZipFile(folder / RESULTS) as results:
        results.extractall(folder / "parts")
    (folder / "parts" / "scores.csv").rename(folder / "parts" / "0.csv")
    (folder / RESULTS).unlink()
    with closing(sqlite3.connect(old / "home" / "catalogue.sqlite")) as catalogue, catalogue:
        catalogue.execute("UPDATE jobs SET state = 'running', result = NULL WHERE id = ?", (id,))

    with open_store() as store:
        Runner(store, Queues(store), threading.Event()).advance(id, 0, 0)
        job = store.jobs.get(id)
        assert (job.state, job.error, job.result["scored"]) == ("done", None, 2)
        assert len(list(csv.DictReader(io.StringIO(latest(store, job, "scores.csv", RESULTS).decode())))) == 2
        assert (
            json.loads(latest(store, job, "scores.meta.json", RESULTS))["detector"] == job.request["detector"]
        )
