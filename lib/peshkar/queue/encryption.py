"""Encrypt jobs and results, so that Redis's memory, logs, replicas and files hold no text."""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV

from peshkar.errors import SetupError
from peshkar.queue.address import RedisAddress

KEY_VARIABLE = "PESHKAR_QUEUE_KEY"
KEY_BYTES, NONCE_BYTES, MIN_KEY_CHARACTERS = 32, 12, 16
# The secret under --insecure. It is public, so it hides the text only from a casual reader.
INSECURE_SECRET = "peshkar --insecure"


class PayloadCipher:
    """AES-GCM-SIV, because AES-GCM with random nonces is limited to 2**32 messages per key."""

    def __init__(self, key: bytes) -> None:
        self.key_id = hashlib.sha256(b"key id" + key).hexdigest()[:8]
        self._cipher = AESGCMSIV(key)

    def encrypt(self, plaintext: bytes, context: str) -> bytes:
        nonce = secrets.token_bytes(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plaintext, context.encode())

    def decrypt(self, message: bytes, context: str) -> bytes | None:
        """Return None if `message` is corrupt, or was encrypted with another key or `context`."""
        try:
            nonce, ciphertext = message[:NONCE_BYTES], message[NONCE_BYTES:]
            return self._cipher.decrypt(nonce, ciphertext, context.encode())
        except InvalidTag, ValueError:
            return None


def load_queue_key(address: RedisAddress, *, insecure: bool = False) -> bytes:
    """Derive the key from PESHKAR_QUEUE_KEY, else the Redis password, else the user's key file."""
    secret = os.environ.get(KEY_VARIABLE, "").strip()
    if secret and len(secret) < MIN_KEY_CHARACTERS:
        raise SetupError(
            f"{KEY_VARIABLE} has {len(secret)} characters, but needs at least "
            f"{MIN_KEY_CHARACTERS}: generate one with `openssl rand -hex 24`"
        )
    return derive_key(secret or address.password or _load_default_secret(address, insecure))


def derive_key(secret: str) -> bytes:
    """scrypt slows the guessing of a weak password from a copy of Redis's data."""
    encoded_secret = secret.encode(errors="surrogateescape")
    return hashlib.scrypt(encoded_secret, salt=b"peshkar queue", n=2**14, r=8, p=1, dklen=KEY_BYTES)


def _load_default_secret(address: RedisAddress, insecure: bool) -> str:
    if address.is_local:
        return _read_key_file(_get_key_path())
    if insecure:
        return INSECURE_SECRET
    raise SetupError(
        f"the Redis at {address.location} is not on loopback and has no password, so there is no "
        f"key to encrypt jobs with: set PESHKAR_REDIS_PASSWORD or {KEY_VARIABLE}, "
        "or pass --insecure"
    )


def _get_key_path() -> Path:
    try:
        state_directory = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    except RuntimeError:
        raise SetupError(f"HOME is not set, so there is no key file: set {KEY_VARIABLE}") from None
    return Path(state_directory, "peshkar", "queue.key")


def _read_key_file(path: Path) -> str:
    try:
        if not path.exists():
            _create_key_file(path)
        secret, mode = path.read_text(errors="replace").strip(), path.stat().st_mode
    except OSError as error:
        raise SetupError(
            f"cannot use the queue key file {path}: {error.strerror}. Set {KEY_VARIABLE} instead"
        ) from None
    if mode & 0o077 or len(secret) < MIN_KEY_CHARACTERS:
        raise SetupError(
            f"the queue key file {path} must have mode 600 and at least {MIN_KEY_CHARACTERS} "
            f"characters, but has mode {mode & 0o777:o} and {len(secret)}: delete it, and restart "
            "this machine's gateways and workers"
        )
    return secret


def _create_key_file(path: Path) -> None:
    """Link a complete file into place, so that concurrent processes all read the first one."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
        print(secrets.token_hex(KEY_BYTES), file=file, flush=True)
        os.fsync(file.fileno())
        path.hardlink_to(file.name)
