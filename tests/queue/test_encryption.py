from concurrent.futures import ThreadPoolExecutor

import pytest

from peshkar.errors import SetupError
from peshkar.queue.address import RedisAddress
from peshkar.queue.encryption import PayloadCipher, derive_key, load_queue_key

LOCAL_ADDRESS = RedisAddress.from_url("redis://127.0.0.1")


@pytest.fixture(autouse=True)
def key_path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.delenv("PESHKAR_QUEUE_KEY", raising=False)
    return tmp_path / "peshkar" / "queue.key"


def test_message_decrypts_only_with_its_key_and_context():
    cipher = PayloadCipher(bytes(32))
    message = cipher.encrypt(b"text", "job 1")
    assert message != cipher.encrypt(b"text", "job 1")
    assert cipher.decrypt(message, "job 1") == b"text"
    assert cipher.decrypt(message, "job 2") is None
    assert cipher.decrypt(message[:5], "job 1") is None
    assert PayloadCipher(b"1" * 32).decrypt(message, "job 1") is None


def test_key_comes_from_variable_and_otherwise_from_password(monkeypatch, key_path):
    address = RedisAddress.from_url("redis://:p%40ss@127.0.0.1")
    same_address = RedisAddress.from_url("redis://127.0.0.1", "p@ss")
    assert load_queue_key(address) == load_queue_key(same_address) == derive_key("p@ss")
    monkeypatch.setenv("PESHKAR_QUEUE_KEY", "0123456789abcdef\n")
    assert load_queue_key(address) == derive_key("0123456789abcdef")
    monkeypatch.setenv("PESHKAR_QUEUE_KEY", "short")
    with pytest.raises(SetupError, match="PESHKAR_QUEUE_KEY has 5 characters"):
        load_queue_key(address)
    assert not key_path.exists()


def test_concurrent_starts_create_one_private_key_file(key_path):
    with ThreadPoolExecutor(4) as executor:
        assert len(set(executor.map(load_queue_key, [LOCAL_ADDRESS] * 4))) == 1
    assert list(key_path.parent.iterdir()) == [key_path]
    assert key_path.stat().st_mode & 0o777 == 0o600
    key_path.chmod(0o644)
    with pytest.raises(SetupError, match="has mode 644"):
        load_queue_key(LOCAL_ADDRESS)
