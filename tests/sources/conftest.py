"""A made-up publisher, on a real HTTP server on loopback."""

import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

MEMBERS = """\
congress,chamber,icpsr,district_code,state_abbrev,party_code,bioname,bioguide_id,nominate_dim1,nominate_dim2,nokken_poole_dim1,nokken_poole_dim2
{n},President,99001,0,USA,100,"CHIEF, Pat",,0.1,0.1,,
{n},Senate,99369,0,TX,200,"ZÚÑIGA, Ana",Z000001,0.5,0.25,,
{n},Senate,11,0,NY,100,"ASH, Bo",A000001,-0.5,-0.25,,
{n},Senate,12,0,OH,328,"BIRCH, Cy",,,,,
"""
VOTES = """\
congress,chamber,rollnumber,icpsr,cast_code,prob
{n},Senate,10,11,3,N/A
{n},Senate,10,12,7,
{n},Senate,10,99369,4,50.0
{n},Senate,2,11,6,99.5
{n},Senate,2,99369,1,80.0
{n},Senate,2,99001,1,80.0
"""
ROLLCALLS = """\
congress,rollnumber,date,bill_number,vote_result,vote_desc,vote_question,dtl_desc
{n},2,2001-02-03,S1,Agreed to,"A bill, amended",On Passage,
{n},10,2001-04-05,S2,Rejected,,On the Motion,
"""
PARTIES = "congress,party_code,party_name\n1,100,Democrat\n2,100,Democrat\n1,200,Republican\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        name = self.path.rsplit("/", 1)[-1].removesuffix(".csv")
        site.requests[name] += 1
        fault = site.faults[name].pop(0) if site.faults[name] else None
        if fault == "silence":
            site.closing.wait()
            return
        if fault == "503" or name not in site.files:
            self.send_error(503 if fault else 404)
            return
        content = "<!DOCTYPE html><p>Sign in</p>\n" if fault == "html" else site.files[name]
        body = content.encode() if isinstance(content, str) else content
        self.send_response(200)
        if fault != "cut, no length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-3] if fault in ("cut", "cut, no length") else body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Serves `files` by name, such as "S050_votes", after the `faults` queued for that name."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {"HSall_parties": PARTIES}
        self.faults = defaultdict(list)
        self.requests = Counter()
        self.closing = threading.Event()

    def publish(self, *congresses):
        for n in congresses:
            for kind, text in {"votes": VOTES, "members": MEMBERS, "rollcalls": ROLLCALLS}.items():
                self.files[f"S{n:03d}_{kind}"] = text.format(n=n)

    def edit(self, name, old, new):
        assert old in self.files[name]
        self.files[name] = self.files[name].replace(old, new)


@pytest.fixture
def site(monkeypatch):
    """The mirror, holding Senates 50 and 51, which are closed and have no fingerprint."""
    with Site() as server:
        server.publish(50, 51)
        monkeypatch.setenv("NONSEP_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
