import datetime
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import numpy as np
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.workspace import Workspace, paint, wait_for


def free_address(scheme="tcp"):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def cluster(folder, address, workers, *options):
    """Dask's own commands, on loopback with no dashboards. Yields the scheduler and the workers."""
    scheme, port = address.split(":")[0], address.split(":")[2]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *options]
    commands = [["scheduler", "--host", "127.0.0.1", "--port", port, "--protocol", scheme, *quiet]]
    for _ in range(workers):
        commands += [
            [
                "worker",
                address,
                "--listen-address",
                free_address(scheme),
                "--no-nanny",
                "--nthreads",
                "1",
                *quiet,
            ]
        ]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("w"))
        processes = []
        for command in commands:
            processes.append(subprocess.Popen([sys.executable, "-m", "dask", *command], stderr=log, cwd=folder))
            stack.callback(processes[-1].wait)
            stack.callback(processes[-1].kill)
        wait_for(lambda: (folder / "dask.log").read_text().count("Registered to") == workers)
        yield processes


def arrive(space, count, first):
    for seed in range(first, first + count):
        paint(space.library / f"new{seed}.jpg", "green", seed)


def kill_midway(space, process):
    before = space.value("SELECT count(*) FROM vectors")

    def watch():
        wait_for(lambda: space.value("SELECT count(*) FROM vectors") > before)
        process.kill()

    threading.Thread(target=watch).start()


def stored(space):
    with space.catalog() as catalog:
        ids = space.column("SELECT id FROM photos WHERE CAST(path AS TEXT) LIKE '%/new%' ORDER BY path")
        return np.concatenate([catalog.vectors.fetch(space.settings.model, [i])[1] for i in ids])


def test_a_cluster_matches_a_local_run_through_the_loss_of_a_worker_and_of_the_scheduler(space):
    address = free_address()
    space.configure(cluster={"scheduler": address})
    with cluster(space.root, address, 2) as (scheduler, worker, _):
        arrive(space, 48, 600)
        kill_midway(space, worker)
        done = space.run("index")
        assert "48 embedded" in done.stdout
        assert "locally" not in done.stderr
        assert worker.poll() is not None
        assert space.json("status")["devices"] == [address]

        arrive(space, 32, 700)
        kill_midway(space, scheduler)
        done = space.run("index")
        assert "32 embedded" in done.stdout
        assert "Embedding locally" in done.stderr

    arrive(space, 1, 800)
    with space.started("run"):
        wait_for(lambda: space.json("status")["photos"] == 85)
    assert "Embedding locally" in space.log.read_text()

    local = Workspace(space.root / "local", space.stock)
    local.configure(library=str(space.library))
    assert local.index().embedded == 81
    assert (stored(space) * stored(local)).sum(1).min() > 0.999


def certificate(path):
    """A self-signed certificate with its key, which serves as its own authority."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={path.stem}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + private)
    return str(path)


def test_tls_admits_only_the_right_client_certificate(space):
    address, ours, other = (
        free_address("tls"),
        certificate(space.root / "a.pem"),
        certificate(space.root / "b.pem"),
    )
    with cluster(space.root, address, 1, "--tls-ca-file", ours, "--tls-cert", ours, "--tls-key", ours):
        for first, pem in enumerate((ours, other)):
            space.configure(cluster={"scheduler": address, "tls": {"ca": ours, "cert": pem, "key": pem}})
            arrive(space, 1, 900 + first)
            assert ("Embedding locally" in space.run("index").stderr) == (pem == other)
