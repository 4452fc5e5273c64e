"""A simulated crowd judges a study: `python -m benchmarks.crowd [--participants 200]`.

It runs on one server with SQLite, on two with PostgreSQL, and on those two amid failures. It exits
with 1 if an answer was lost or doubled, or a pair got more than its judges.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from unittest import mock

import httpx
import numpy as np

from cirplant_core import Study
from tests.support.postgres import Postgres

from .common import free_port, scratch_home, table

JUDGES = 3
PAIRS_EACH = 4
SHORTEST_THOUGHT_SECONDS = 4
LONGEST_THOUGHT_SECONDS = 10
OUTAGE_SECONDS = 2
REPEATED_SHARE = 0.1
_CANDIDATES = 5
_MOST_ATTEMPTS = 19


class Server(NamedTuple):
    url: str
    process: "subprocess.Popen[bytes]"


@dataclass
class Tally:
    """What the participants saw, from their side."""

    acknowledged: dict[str, int] = field(default_factory=dict)  # The position chosen, by trial.
    seconds: list[float] = field(default_factory=list)  # From a choice to its reply.
    failures: list[str] = field(default_factory=list)


class Audit(NamedTuple):
    """That tally, checked against the stored answers."""

    acknowledged: int
    lost: int
    doubled: int
    overfilled_pairs: int
    requests_retried: int
    median_ms: float
    slow_ms: float  # The 99th percentile.


@contextmanager
def serving_study(homes: Sequence[str]) -> Iterator[list[Server]]:
    """Starts a server in each home, all at once, and waits until they answer."""
    servers = []
    with ExitStack() as running:
        for home in homes:
            port = free_port()
            command = [sys.executable, "-m", "demo", "study", "serve", "crowd", "--port", str(port)]
            environment = os.environ | {"CIRPLANT_HOME": home}
            process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
            running.enter_context(process)
            running.callback(process.kill)
            servers.append(Server(f"http://127.0.0.1:{port}", process))
        for server in servers:
            output = server.process.stdout
            assert output and output.readline(), "A server did not start."
            httpx.get(f"{server.url}/config", timeout=120)  # Gradio is the last part to load.
        yield servers


class Participant:
    """Does what the judging page does, behind a balancer that picks a server for each request."""

    def __init__(self, number: int, servers: Sequence[Server], tally: Tally) -> None:
        self._name = f"p{number}"
        self._rng = random.Random(number)
        self._servers = servers
        self._tally = tally
        self._fetched_trials: set[str] = set()
        # Idle connections are dropped before the server drops them, which would look like a fault.
        limits = httpx.Limits(keepalive_expiry=2)
        self._http = httpx.Client(timeout=10, verify=False, limits=limits)

    def take_part(self) -> None:
        time.sleep(self._rng.uniform(0, LONGEST_THOUGHT_SECONDS))
        state = self._request("state", {"participant": self._name, "consent": True}).json()
        answers = 0
        while state["stage"] == "trial":
            token = state["token"]
            self._fetch_pictures(token)
            self._fetch_pictures(state["ahead"])
            time.sleep(self._rng.uniform(SHORTEST_THOUGHT_SECONDS, LONGEST_THOUGHT_SECONDS))

            position = self._rng.randint(1, _CANDIDATES)
            began = time.perf_counter()
            state = self._request("answer", {"token": token, "position": position}).json()
            self._tally.seconds.append(time.perf_counter() - began)
            self._tally.acknowledged[token] = position
            answers += 1

            if self._rng.random() < REPEATED_SHARE:  # From a second tab, with another choice.
                other = position % _CANDIDATES + 1
                state = self._request("answer", {"token": token, "position": other}).json()
            assert state["done"] == answers, f"{answers} answers were counted as {state['done']}."
        self._http.close()

    def _fetch_pictures(self, token: str | None) -> None:
        """A trial's reference and candidates, unless a browser would have them cached."""
        if not token or token in self._fetched_trials:
            return
        for place in range(1 + _CANDIDATES):
            self._request(f"picture/{token}/{place}")
        self._fetched_trials.add(token)

    def _request(self, route: str, body: object = None) -> httpx.Response:
        """Tries again, ever more slowly, while the servers or their database are down."""
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            try:
                response = self._send_to_any(route, body)
            except httpx.TransportError as error:
                self._tally.failures.append(type(error).__name__)
            else:
                if response.status_code != 503:
                    return response.raise_for_status()
                self._tally.failures.append("503")
            time.sleep(min(attempt, 5) * random.uniform(0.5, 1))
        raise RuntimeError("The servers did not recover.")

    def _send_to_any(self, route: str, body: object) -> httpx.Response:
        """As a balancer would: to a random server, and to another if that one is gone."""

        def send(server: Server) -> httpx.Response:
            method = "POST" if body else "GET"
            return self._http.request(method, f"{server.url}/api/judge/{route}", json=body)

        servers = random.sample(self._servers, len(self._servers))
        for server in servers[:-1]:
            with suppress(httpx.ConnectError):
                return send(server)
        return send(servers[-1])


def cause_failures(
    postgres: Postgres, server: Server, wait_for_share: Callable[[float], None]
) -> None:
    """Kills the server after 30% of the answers, and crashes the database after half."""
    wait_for_share(0.3)
    server.process.kill()
    wait_for_share(0.5)
    postgres.stop()
    time.sleep(OUTAGE_SECONDS)
    postgres.start()


def run(people: int, postgres: Postgres | None, *, failing: bool = False) -> Audit:
    """One whole study: on two servers if there is a PostgreSQL, and otherwise on one."""
    database_url = postgres.url(postgres.new_database()) if postgres else ""
    # A few places short, so that the last participants compete for what is left.
    pairs = int(0.95 * people * PAIRS_EACH / JUDGES)
    tally = Tally()
    with (
        scratch_home(),
        mock.patch.dict(os.environ, CIRPLANT_DATABASE_URL=database_url),
        tempfile.TemporaryDirectory() as second_home,
    ):
        study = Study.create(
            "crowd",
            dataset="sample",
            split="val",
            pairs=pairs,
            judges=JUDGES,
            per_participant=PAIRS_EACH,
            checks=0,
        )
        homes = [os.environ["CIRPLANT_HOME"]]
        if postgres:
            homes.append(second_home)
        with serving_study(homes) as servers, ThreadPoolExecutor(people) as pool:
            visits = [
                pool.submit(Participant(number, servers, tally).take_part)
                for number in range(people)
            ]

            def wait_for_share(share: float) -> None:
                while len(tally.acknowledged) < share * pairs * JUDGES:
                    assert not all(visit.done() for visit in visits), "Everyone left early."
                    time.sleep(0.01)

            if postgres and failing:
                cause_failures(postgres, servers[0], wait_for_share)
            for visit in visits:
                visit.result()
        return audit(study, tally)


def audit(study: Study, tally: Tally) -> Audit:
    rows = study.ledger.answers()
    stored = {(row.token, row.candidates.index(row.choice or "") + 1) for row in rows}
    acknowledged = set(tally.acknowledged.items())
    answers_by_pair = Counter(row.pair for row in rows)
    return Audit(
        acknowledged=len(acknowledged),
        lost=len(acknowledged - stored),
        doubled=len(rows) - len(stored & acknowledged),
        overfilled_pairs=sum(count > JUDGES for count in answers_by_pair.values()),
        requests_retried=len(tally.failures),
        median_ms=1000 * float(np.percentile(tally.seconds, 50)),
        slow_ms=1000 * float(np.percentile(tally.seconds, 99)),
    )


def _cells(own: Audit, baseline: Audit) -> dict[str, str]:
    return {
        "acknowledged": f"{own.acknowledged:,}",
        "lost": f"{own.lost:,}",
        "doubled": f"{own.doubled:,}",
        "overfilled pairs": f"{own.overfilled_pairs:,}",
        "requests retried": f"{own.requests_retried:,}",
        "median, ms": f"{own.median_ms:,.0f} ({own.median_ms / baseline.median_ms:.1f}×)",
        "99th percentile, ms": f"{own.slow_ms:,.0f} ({own.slow_ms / baseline.slow_ms:.1f}×)",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=200)
    people = parser.parse_args().participants
    baseline = run(people, None)
    audits = {"One server, SQLite": baseline}
    with Postgres() as postgres:
        audits["Two servers, PostgreSQL"] = run(people, postgres)
        audits["The same, with both failures"] = run(people, postgres, failing=True)

    rows = {setup: list(_cells(own, baseline).values()) for setup, own in audits.items()}
    print(table(["", *_cells(baseline, baseline)], rows))
    if any(own.lost or own.doubled or own.overfilled_pairs for own in audits.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()
