"""Parse files in child processes, so that a crash or a hang fails only one file.

The timeout restarts at each PDF page, which a pool with one timeout per task cannot express. If
the parent is killed, an idle child exits on end of input and a busy one at its next reply or alarm.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cache
from queue import LifoQueue
from typing import Self

from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.files import preprocess_document
from peshkar.documents.limits import MAX_PARSER_MEMORY_BYTES, MIB, READ_TIMEOUT_SECONDS
from peshkar.documents.preprocessed import PreprocessedDocument
lazy from peshkar.processes.children import kill_process_group, start_child

type _Response = PreprocessedDocument | UnreadableError


class ParserProcess:
    """One child process, started on first use and restarted after it exits."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._child: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def preprocess_document(self, content: bytes | str, file_name: str) -> PreprocessedDocument:
        response = self._send_request(content, file_name)
        # Retry once: the child may have been killed for a reason unrelated to this file.
        if isinstance(response, UnreadableError) and response.cause is ErrorCode.CRASHED:
            response = self._send_request(content, file_name)
        if isinstance(response, UnreadableError):
            raise response
        return response

    def start_child(self) -> subprocess.Popen[bytes]:
        """Return the child process, after starting it if there is none."""
        # In a new session the child does not receive Ctrl-C, which would be reported as a crash.
        self._child = self._child or start_child(
            [
                *(sys.executable, "-P", "-c"),
                f"from {__name__} import serve_requests; serve_requests({self._timeout_seconds})",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        return self._child

    def close(self) -> None:
        self._is_closed = True
        if child := self._child:
            self._reap_child(child)

    def _send_request(self, content: bytes | str, file_name: str) -> _Response:
        if self._is_closed:
            raise RuntimeError(f"cannot parse {file_name!r}: the parser process is closed")
        child = self.start_child()
        assert child.stdin and child.stdout
        try:
            pickle.dump((content, file_name), child.stdin)
            child.stdin.flush()
            response: _Response = pickle.load(child.stdout)
        # ValueError means that another thread has closed the pipes.
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            return self._reap_child(child)
        except BaseException:
            # After KeyboardInterrupt, the pending response would be returned for the next file.
            self._reap_child(child)
            raise
        return response

    def _reap_child(self, child: subprocess.Popen[bytes]) -> UnreadableError:
        """Kill `child` and any Tesseract process, and return the error for its exit status."""
        self._child = None
        exit_status = kill_process_group(child)
        with suppress(OSError), child:  # Closes the pipes.
            pass
        if exit_status == -signal.SIGALRM:
            message = f"parsing timed out: one page took over {self._timeout_seconds:g} seconds"
            return UnreadableError(ErrorCode.TIMEOUT, message)
        message = f"the parser process crashed with exit status {exit_status}"
        return UnreadableError(ErrorCode.CRASHED, message)


class ParserProcessPool:
    """A thread-safe pool of `process_count` parsers. `timeout_seconds` applies to each page.

    A child starts on first use, or at once with `prestart`, to load while the caller works.
    """

    def __init__(
        self,
        process_count: int = 1,
        timeout_seconds: float = READ_TIMEOUT_SECONDS,
        *,
        prestart: bool = False,
    ) -> None:
        self._parsers = [ParserProcess(timeout_seconds) for _ in range(process_count)]
        self._idle_parsers: LifoQueue[ParserProcess] = LifoQueue()
        for parser in self._parsers:
            self._idle_parsers.put(parser)
            if prestart:
                parser.start_child()

    def preprocess_document(self, content: bytes | str, file_name: str) -> PreprocessedDocument:
        """Wait for an idle parser and run `files.preprocess_document` in it."""
        parser = self._idle_parsers.get()
        try:
            return parser.preprocess_document(content, file_name)
        finally:
            self._idle_parsers.put(parser)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for parser in self._parsers:
            parser.close()


@cache
def get_shared_pool() -> ParserProcessPool:
    """Return this process's default pool. It starts a child for each concurrent call."""
    return ParserProcessPool(os.process_cpu_count() or 1)


# A forked process must not write to the pipes of its parent's children.
os.register_at_fork(after_in_child=get_shared_pool.cache_clear)


def serve_requests(timeout_seconds: float) -> None:
    """Run the child's main loop: unpickle requests from stdin and pickle responses to stdout."""
    response_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_PARSER_MEMORY_BYTES, MAX_PARSER_MEMORY_BYTES))
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            content, file_name = pickle.load(sys.stdin.buffer)
            pickle.dump(_handle_request(content, file_name, timeout_seconds), response_pipe)
            response_pipe.flush()
    os._exit(0)


def _handle_request(content: bytes | str, file_name: str, timeout_seconds: float) -> _Response:
    def reset_timeout() -> None:
        # The default action of SIGALRM terminates the process even if it is blocked in C code.
        signal.setitimer(signal.ITIMER_REAL, timeout_seconds)

    try:
        reset_timeout()
        return preprocess_document(content, file_name, reset_timeout)
    except UnreadableError as error:
        return error
    except MemoryError:
        message = f"parsing exceeded the memory limit of {MAX_PARSER_MEMORY_BYTES // MIB} MiB"
        return UnreadableError(ErrorCode.TOO_LARGE, message)
    except Exception as error:
        return UnreadableError(ErrorCode.CRASHED, f"the parser crashed with {type(error).__name__}")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
