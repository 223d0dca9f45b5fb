"""Two gateways on one folder, as `npm test` has built them, and a proxy that stands for the network."""

import http.client
import json
import os
import subprocess
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from handoff_ledger import open_ledger

ROOT = Path(__file__).parents[3]
HANDOFF = ["node", str(ROOT / "dist/services/cli/main.js")]
ADMIN, SHOP = "the-token-of-the-admin", "the-token-of-the-shop"
TOKENS = [
    {"token": ADMIN, "actors": ["*"], "roles": ["admin"]},
    {"token": SHOP, "actors": ["user", "clerk"], "roles": ["agent"], "runs": ["shop/"]},
]
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@dataclass
class Served:
    folder: Path
    urls: list = field(default_factory=list)

    def command(self, *args):
        flags = ["--ledger", str(self.folder / "ledger"), "--keys", str(self.folder / "keys")]
        return [*HANDOFF, *args, *flags]

    def output(self, *args):
        return subprocess.run(self.command(*args), capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """The principal `boss` must sign."""
    served = Served(tmp_path_factory.mktemp("served"))
    key = next(
        word
        for word in served.output("keys", "new", "boss").replace('"', " ").split()
        if word.startswith("boss+")
    )
    policy = (ROOT / "schemas/default-policy.yaml").read_text()
    policy = policy.replace("[{ id: user }]", f'[{{ id: user }}, {{ id: boss, keys: ["{key}"] }}]')
    (served.folder / "policy.yaml").write_text(policy + "\npublication: { check: review }\n")
    (served.folder / "tokens.yaml").write_text(json.dumps({"tokens": TOKENS}))
    subprocess.run(served.command("policy", "apply", str(served.folder / "policy.yaml")), check=True)
    command = served.command(
        "gateway", "--port", "0", "--tokens", str(served.folder / "tokens.yaml"), "--log-level", "error"
    )
    gateways = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    try:
        served.urls = [gateway.stdout.readline().split()[1] for gateway in gateways]
        os.environ.update(HANDOFF_LEDGER=served.urls[0], HANDOFF_TOKEN=ADMIN)
        yield served
    finally:
        for gateway in gateways:
            gateway.kill()
            gateway.wait()


@pytest.fixture
def ledger(served):
    with open_ledger() as opened:
        yield opened


@pytest.fixture
def run(ledger):
    started = ledger.start_run(objective="Fix the test")
    ledger.flush()
    return started


@pytest.fixture
def run_id():
    return f"run-{uuid.uuid4()}"


def logged(run_id, actor="user"):
    """What the run holds, as a raw envelope has it."""
    with open_ledger() as ledger:
        fields = {"to": "reader", "shape": "downshift", "implicit": True, "to_model": "google/gemini-2.5-pro"}
        return ledger.run(run_id).agent(actor).handoff(**fields)


class Network(ThreadingHTTPServer):
    """Passes each request to the next of its `targets`. With none, it hangs up as a gateway that has died does."""

    def __init__(self, targets):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        self.targets = list(targets)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.alter = lambda _path, body: body
        self.is_open = threading.Event()
        self.is_open.set()


class _Forwarding(BaseHTTPRequestHandler):
    def forward(self):
        network = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        network.is_open.wait()
        if not network.targets:
            return
        network.requests.append((self.path, body))
        target = urlsplit(network.targets[len(network.requests) % len(network.targets)])
        upstream = http.client.HTTPConnection(target.netloc)
        upstream.request(self.command, self.path, body or None, dict(self.headers))
        response = upstream.getresponse()
        answer = network.alter(self.path, response.read())
        upstream.close()
        self.send_response(response.status)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = forward

    def log_message(self, *_):
        pass


@pytest.fixture
def network(served):
    with Network(served.urls[:1]) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.is_open.set()
        proxy.shutdown()
