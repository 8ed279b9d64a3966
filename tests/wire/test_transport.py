import pytest

from peshkar.errors import SetupError
from peshkar.wire.transport import check_loopback_or_insecure


@pytest.mark.parametrize(
    ("host", "insecure"),
    [("127.0.0.1", False), ("[::1]", False), ("localhost", False), ("0.0.0.0", True)],
)
def test_address_check_accepts_loopback_or_insecure(host, insecure):
    check_loopback_or_insecure(host, insecure=insecure, remedy="pass --insecure")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "localhost.example"])
def test_address_check_reports_host_and_remedy_for_other_address(host):
    with pytest.raises(SetupError, match=f"--host='{host}' .*: pass --insecure"):
        check_loopback_or_insecure(host, insecure=False, remedy="pass --insecure")
