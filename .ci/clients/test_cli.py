"""The AWS CLI against the server, and the server's loaders on the CLI's output."""

import json
import os
import shlex
import subprocess

import pytest

CREATE = """create-table --table-name Things --billing-mode PAY_PER_REQUEST
    --key-schema AttributeName=pk,KeyType=HASH --attribute-definitions AttributeName=pk,AttributeType=S"""
ITEMS = [{"pk": {"S": name}, "n": {"N": "1.5"}} for name in "abcde"]


def aws(endpoint, command, *arguments):
    line = ["aws", "--endpoint-url", endpoint, "--output", "json", "dynamodb", *shlex.split(command), *arguments]
    return subprocess.run(line, check=True, capture_output=True, text=True, timeout=60).stdout


def by_key(items):
    return sorted(items, key=lambda item: item["pk"]["S"])


@pytest.fixture
def things(endpoint):
    aws(endpoint, CREATE)
    aws(endpoint, "wait table-exists --table-name Things")
    puts = {"Things": [{"PutRequest": {"Item": item}} for item in ITEMS]}
    aws(endpoint, "batch-write-item --request-items", json.dumps(puts))
    return endpoint


def test_a_tables_life(things):
    assert by_key(json.loads(aws(things, "scan --table-name Things --page-size 2"))["Items"]) == ITEMS

    first = json.loads(aws(things, "scan --table-name Things --page-size 2 --max-items 3"))
    rest = json.loads(aws(things, "scan --table-name Things --page-size 2 --starting-token", first["NextToken"]))
    assert by_key(first["Items"] + rest["Items"]) == ITEMS

    aws(things, "delete-table --table-name Things")
    aws(things, "wait table-not-exists --table-name Things")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        aws(things, "scan --table-name Things")
    assert "ResourceNotFoundException" in failure.value.stderr


def test_the_output_of_describe_table_and_scan_loads(things, tmp_path):
    table, items = tmp_path / "table.json", tmp_path / "items.json"
    table.write_text(aws(things, "describe-table --table-name Things"))
    items.write_text(aws(things, "scan --table-name Things"))
    command = [os.environ["DYNAMO_MODEL_SERVER"], "--port", "0", "--load", table, "--load-items", "Things", items]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            copy = server.stdout.readline().split()[-1]
            assert by_key(json.loads(aws(copy, "scan --table-name Things"))["Items"]) == ITEMS
        finally:
            server.terminate()
