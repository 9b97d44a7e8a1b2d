import pytest

from kernlet.device import link, protocol


@pytest.fixture(autouse=True)
def usb_ports(monkeypatch):
    """What kernlet finds plugged in: only what a test adds to this list."""
    ports = []
    monkeypatch.setattr(link, "comports", lambda: ports)
    return ports


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(protocol, "FIRST_WAIT_SECONDS", 0.02)
    monkeypatch.setattr(protocol, "LONGEST_WAIT_SECONDS", 0.1)


@pytest.fixture
def impatient(monkeypatch, quick_retries):
    monkeypatch.setattr(protocol, "PATIENCE_SECONDS", 0.5)
