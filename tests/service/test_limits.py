"""What the API refuses. Every server here is the test's own, on loopback."""

import json
import re
import socket
from http.client import HTTPConnection

import pytest

from crispflow.schemas import BadInput
from crispflow.service.scoring import MOST_BYTES, MOST_ROWS
from crispflow.service.server import serving

SCORE = "/projects/loans/score"


def test_a_huge_request_is_refused_however_it_is_huge(client, rows):
    in_chunks = (b" " * 1_000_000 for _ in range(MOST_BYTES // 1_000_000 + 1))
    sparse = [{f"column {number % 1000}": 1} for number in range(MOST_ROWS)]
    wide = {str(number): 1 for number in range(50_000)}
    for body in (in_chunks, *map(json.dumps, ([rows[0]] * (MOST_ROWS + 1), sparse, wide, {"debt": [[]] * 10**6}))):
        assert client.post(SCORE, content=body).status_code == 413
    assert len(client.post(SCORE, json=(rows * MOST_ROWS)[:MOST_ROWS]).json()["scores"]) == MOST_ROWS


def test_a_slow_request_is_dropped_while_others_go_on(client_of, workspace, rows):
    client = client_of(workspace, patience=1)
    start = f"POST {SCORE} HTTP/1.1\r\nHost: localhost\r\n"
    endings = {
        "": b"",
        start: b"",
        f"{start}Content-Length: 99\r\n\r\n{{": b"408",
        f"{start}Content-Length: {10**12}\r\n\r\n": b"413",
    }
    slow = [socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) for _ in endings]
    for connection, sent in zip(slow, endings, strict=True):
        connection.sendall(sent.encode())
    assert client.post(SCORE, json=rows[0]).status_code == 200
    for connection, status in zip(slow, endings.values(), strict=True):
        with connection:
            assert connection.recv(4096)[9:12] == status


def test_only_this_machine_s_names_and_pages_may_call(client, rows):
    hosts = {
        "localhost:8000": 200,
        "127.0.0.1": 200,
        "[::1]:80": 200,
        "example.org": 400,
        "localhost.example.org:80": 400,
    }
    assert {host: client.get("/", headers={"Host": host}).status_code for host in hosts} == hosts
    origins = {str(client.base_url).rstrip("/"): 200, "https://example.org": 403, "null": 403}
    assert {each: client.post(SCORE, json=rows[0], headers={"Origin": each}).status_code for each in origins} == origins


def test_with_a_token_nothing_is_served_without_it(client_of, workspace, rows, monkeypatch):
    monkeypatch.setenv("CRISPFLOW_API_TOKEN", "open: sesame")
    client = client_of(workspace)
    for path in ("/", "/openapi.json", "/reports/loans/v1/report.html", SCORE):
        method = "POST" if path == SCORE else "GET"
        for wrong in ("Bearer", "Bearer open", "Basic ???a", "open: sesame"):
            assert client.request(method, path, json=rows[0], headers={"Authorization": wrong}).status_code == 401
        assert client.request(method, path, json=rows[0]).status_code == 401
        assert client.request(method, path, json=rows[0], headers={"Authorization": "Bearer open: sesame"}).is_success
        assert client.request(method, path, json=rows[0], auth=("anyone", "open: sesame")).is_success


@pytest.mark.parametrize("token", ["", " "])
@pytest.mark.parametrize("host", ["0.0.0.0", "", "::"])
def test_no_other_address_is_opened_without_a_token(workspace, monkeypatch, host, token):
    monkeypatch.setenv("CRISPFLOW_API_TOKEN", token)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it opened a socket"))
    with pytest.raises(BadInput, match="CRISPFLOW_API_TOKEN"), serving(workspace, 0, host):
        pass


def test_a_port_that_is_taken_is_named(client, workspace):
    with pytest.raises(BadInput, match="in use"), serving(workspace, client.base_url.port):
        pass


def test_the_status_page_links_to_reports_and_no_path_leads_to_another_file(client, workspace, tmp_path):
    links = re.findall(r'href="(reports/[^"]+)"', client.get("/").text)
    assert links and all("loans" in client.get(link).raise_for_status().text for link in links)
    (tmp_path / "v1").mkdir()
    (tmp_path / "v1" / "report.html").write_text("outside")
    (workspace / "linked").symlink_to(tmp_path)
    (workspace / "loans" / "v1" / "report.html").unlink()
    (workspace / "loans" / "v1" / "report.html").symlink_to("brief.toml")
    paths = ["../v1/report.html", "%2e%2e/v1/report.html", "..%2Fv1/report.html", f"{tmp_path}/v1/report.html"]
    paths += [
        "linked/v1/report.html",
        "loans/v1/report.html",
        "loans/v2/brief.toml",
        "a%00/v1/report.html",
        "x" * 999 + "/v1/report.html",
    ]
    connection = HTTPConnection("127.0.0.1", client.base_url.port)  # which sends a path as it is written
    for path in paths:
        connection.request("GET", f"/reports/{path}")
        assert ((answer := connection.getresponse()).status, b"outside" in answer.read()) == (404, False), path
    connection.close()
