"""Real nginx with the example configuration, in which only ports and file names are changed."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

from chat_app.launch.paths import ROOT
from tests.support.programs import required
from tests.support.servers import wait_until

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def find_nginx():
    return required(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")


def make_certificate(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -days 1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


@contextmanager
def nginx(folder, port, instance_ports):
    make_certificate(folder)
    site = (ROOT / "deploy" / "nginx.conf").read_text(encoding="utf-8")
    changes = {
        "listen 443": f"listen 127.0.0.1:{port}",
        ":3001;": f":{instance_ports[0]};",
        ":3002;": f":{instance_ports[1]};",
        "/etc/ssl/threadfold": str(folder),
        "/var/log/nginx": str(folder),
    }
    for old, new in changes.items():
        assert old in site
        site = site.replace(old, new)
    paths = " ".join(f"{name}_temp_path {folder}/{name};" for name in TEMPORARY)
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
    (folder / "nginx.conf").write_text(main, encoding="utf-8")
    with subprocess.Popen([find_nginx(), "-c", folder / "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: _answers(process, port), "nginx")
            yield
        finally:
            process.terminate()


def _answers(process, port):
    assert process.poll() is None, "nginx has exited"
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
