"""A crowd judges a study: on one server with SQLite, and on two with PostgreSQL, amid failures.

    python -m benchmarks.crowd [--participants 200]

It exits with 1 if an answer was lost or doubled, or a pair got more than its judges.
"""

import argparse
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from unittest import mock

import httpx
import numpy as np

from cirplant_core import Study
from tests.support.postgres import Postgres

from .common import scratch_home, table

JUDGES, PAIRS_EACH = 3, 4
THINKING_SECONDS = (4, 10)
OUTAGE_SECONDS = 2
REPEATED_SHARE = 0.1
_MOST_FAILURES = 20


class Server(NamedTuple):
    url: str
    process: "subprocess.Popen[bytes]"


@dataclass
class Tally:
    acknowledged: dict[str, int] = field(default_factory=dict)  # A trial's token -> its position.
    seconds: list[float] = field(default_factory=list)  # From a choice to its reply.
    failures: list[str] = field(default_factory=list)


@contextmanager
def serving(homes: Sequence[str]) -> Iterator[list[Server]]:
    servers = []
    with ExitStack() as running:
        for home in homes:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                port = probe.getsockname()[1]
            command = [sys.executable, "-m", "demo", "study", "serve", "crowd", "--port", str(port)]
            env = os.environ | {"CIRPLANT_HOME": home}
            process = subprocess.Popen(command, stdout=subprocess.PIPE, env=env)
            running.enter_context(process)
            running.callback(process.kill)
            servers.append(Server(f"http://127.0.0.1:{port}", process))
        for url, process in servers:
            assert process.stdout and process.stdout.readline(), "A server did not start."
            httpx.get(f"{url}/config", timeout=120)  # Its start is over once Gradio answers.
        yield servers


class Participant:
    """Does what the judging page does, behind a balancer that picks a server for each request."""

    def __init__(self, number: int, servers: Sequence[Server], tally: Tally) -> None:
        self._name, self._rng = f"p{number}", random.Random(number)
        self._urls, self._tally = [server.url for server in servers], tally
        # Idle connections are dropped before the server drops them, which would look like a fault.
        self._http = httpx.Client(timeout=10, verify=False, limits=httpx.Limits(keepalive_expiry=2))

    def _balanced(self, route: str, body: object) -> httpx.Response:
        *others, last = (
            f"{url}/api/judge/{route}" for url in random.sample(self._urls, len(self._urls))
        )
        send = partial(self._http.request, "POST" if body else "GET", json=body)
        for url in others:
            with suppress(httpx.ConnectError):
                return send(url)
        return send(last)

    def _persist(self, route: str, body: object = None) -> httpx.Response:
        for failures in range(1, _MOST_FAILURES):
            try:
                if (response := self._balanced(route, body)).status_code != 503:
                    return response
                self._tally.failures.append("503")
            except httpx.TransportError as error:
                self._tally.failures.append(type(error).__name__)
            time.sleep(min(failures, 5) * random.uniform(0.5, 1))
        raise RuntimeError("The servers did not recover.")

    def take_part(self) -> None:
        rng, fetched = self._rng, set[str]()
        time.sleep(rng.uniform(0, THINKING_SECONDS[1]))
        arrival = {"participant": self._name, "consent": True}
        state: Any = self._persist("state", arrival).raise_for_status().json()
        for done in count(1):
            if state["stage"] != "trial":
                break
            for token in filter(None, (state["token"], state["ahead"])):
                for place in range(0 if token in fetched else 6):
                    self._persist(f"picture/{token}/{place}").raise_for_status()
                fetched.add(token)
            time.sleep(rng.uniform(*THINKING_SECONDS))
            answer, start = {"token": state["token"], "position": rng.randint(1, 5)}, time.time()
            state = self._persist("answer", answer).raise_for_status().json()
            self._tally.seconds.append(time.time() - start)
            self._tally.acknowledged[answer["token"]] = answer["position"]
            if rng.random() < REPEATED_SHARE:  # From a second tab, with another choice.
                again = answer | {"position": answer["position"] % 5 + 1}
                state = self._persist("answer", again).raise_for_status().json()
            assert state["done"] == done, f"{done} answers were counted as {state['done']}."
        self._http.close()


def break_things(
    postgres: Postgres, servers: Sequence[Server], reach: Callable[[float], None]
) -> None:
    reach(0.3)
    servers[0].process.kill()
    reach(0.5)
    postgres.stop()
    time.sleep(OUTAGE_SECONDS)
    postgres.start()


def run(people: int, postgres: Postgres | None, *, failing: bool = False) -> dict[str, float]:
    url = postgres.url(postgres.new_database()) if postgres else ""
    with (
        scratch_home(),
        mock.patch.dict(os.environ, CIRPLANT_DATABASE_URL=url),
        tempfile.TemporaryDirectory() as second_home,
    ):
        # A few places short, so that the last participants compete for what is left.
        pairs, tally = int(0.95 * people * PAIRS_EACH / JUDGES), Tally()
        settings: dict[str, Any] = {"judges": JUDGES, "per_participant": PAIRS_EACH, "checks": 0}
        study = Study.create("crowd", dataset="sample", split="val", pairs=pairs, **settings)
        homes = [os.environ["CIRPLANT_HOME"], *([second_home] if postgres else [])]
        with serving(homes) as servers, ThreadPoolExecutor(people) as pool:
            visits = [pool.submit(Participant(n, servers, tally).take_part) for n in range(people)]

            def reach(share: float) -> None:
                while len(tally.acknowledged) < share * pairs * JUDGES:
                    assert not all(visit.done() for visit in visits), "Everyone left early."
                    time.sleep(0.01)

            if postgres and failing:
                break_things(postgres, servers, reach)
            for visit in visits:
                visit.result()
        return audit(study, tally)


def audit(study: Study, tally: Tally) -> dict[str, float]:
    rows = study.ledger.answers()
    stored = {(row.token, row.candidates.index(row.choice or "") + 1) for row in rows}
    median, slowest = 1000 * np.percentile(tally.seconds, [50, 99])
    return {
        "acknowledged": len(tally.acknowledged),
        "lost": len(tally.acknowledged.items() - stored),
        "doubled": len(rows) - len(stored & tally.acknowledged.items()),
        "overfilled pairs": sum(n > JUDGES for n in Counter(row.pair for row in rows).values()),
        "requests retried": len(tally.failures),
        "median, ms": median,
        "99th percentile, ms": slowest,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=200)
    people = parser.parse_args().participants
    runs = {"One server, SQLite": (baseline := run(people, None))}
    with Postgres() as postgres:
        runs["Two servers, PostgreSQL"] = run(people, postgres)
        runs["The same, with both failures"] = run(people, postgres, failing=True)

    def cell(name: str, value: float) -> str:
        return f"{value:,.0f}" + (f" ({value / baseline[name]:.1f}×)" if "ms" in name else "")

    rows = {label: [cell(*each) for each in found.items()] for label, found in runs.items()}
    print(table(["", *baseline], rows))
    faults = ("lost", "doubled", "overfilled pairs")
    sys.exit(any(found[fault] for found in runs.values() for fault in faults))


if __name__ == "__main__":
    main()
