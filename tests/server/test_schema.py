"""Schemathesis sends what OpenAPI allows, and what it forbids, to every route."""

import os
import subprocess
import sys

# Raise this for a longer hunt.
EXAMPLES = os.environ.get("SCHEMA_EXAMPLES", "5")


def test_no_request_gets_a_500_or_a_reply_outside_the_schema(client, team, tmp_path):
    options = {
        "--checks": "not_a_server_error,status_code_conformance,response_schema_conformance",
        "--phases": "examples,fuzzing",
        "--mode": "all",
        "--max-examples": EXAMPLES,
        "--seed": "7",
        "--generation-database": "none",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", str(client.base_url.join("/openapi.json"))]
    command += [part for option in options.items() for part in option]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={**os.environ, "NO_PROXY": "*"})
    assert run.returncode == 0, run.stdout + run.stderr
    routes = sum(map(len, client.get("/openapi.json").json()["paths"].values()))
    assert f"Tested: {routes}" in run.stdout
