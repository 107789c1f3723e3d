"""Sends the server requests that are made up from its own OpenAPI document."""

import json
import os
import subprocess
import sys

from junitparser import JUnitXml

# A made-up document, emulator or relay may name any address. In this namespace there is only
# loopback, and all its processes end with it.
ALONE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child"]

SESSION = """
set -e
ip link set lo up
mkfifo started
"$1" serve . --json > started &
exec 3< started
read -r _ <&3
cat <&3 > /dev/null &
"$2" -m schemathesis.cli run http://127.0.0.1:1430/api/openapi.json \
    --header "Authorization: Bearer $WIRETRIAL_TOKEN" --exclude-path /api/events \
    --checks not_a_server_error,status_code_conformance \
    --checks content_type_conformance,response_schema_conformance \
    --phases fuzzing --max-examples "$3" --seed 1 --suppress-health-check all --no-shrink \
    --request-timeout 60 --report junit --report-junit-path junit.xml
"""


def test_no_request_gets_a_server_error_or_an_undeclared_answer(binary, kernel, tmp_path):
    environment = {
        "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
        "HOME": str(tmp_path),
        "WIRETRIAL_TOKEN": "the-token-of-this-one-test",
    }
    examples = os.environ.get("WIRETRIAL_API_EXAMPLES", "10")
    command = [*ALONE, "sh", "-c", SESSION, "sh", binary, sys.executable, examples]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stdout + ran.stderr

    paths = json.loads(subprocess.check_output([binary, "schema", "api"]))["paths"]
    [suite] = JUnitXml.fromfile("junit.xml")
    tried = {case.name.split()[1] for case in suite if not case.is_skipped}
    assert tried >= paths.keys() - {"/api/events", "/api/openapi.json"}
