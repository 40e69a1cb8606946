"""Starts the server named by DYNAMO_MODEL_SERVER on a free loopback port, once for each test."""

import os
import subprocess

import pytest


@pytest.fixture
def endpoint():
    command = [os.environ["DYNAMO_MODEL_SERVER"], "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            yield url
        finally:
            server.terminate()
    assert server.returncode == 0
