import subprocess
from contextlib import closing, contextmanager
from copy import replace
from importlib.metadata import version

import pytest
from click.testing import CliRunner
from google.protobuf import text_format

from peshkar.annotations.predictions import Passage
from peshkar.cli.main import main
from peshkar.errors import InvalidInputError, UnavailableError
from peshkar.models.bundle import Bundle, open_bundle, write_manifest
from peshkar.models.ensemble import Ensemble
from peshkar.models.manifest import EnsembleConfig
from peshkar.models.member import Runtime
from peshkar.processes.children import is_process_running
from peshkar.triton.backend.stored_bundle import open_stored_bundle
from peshkar.triton.backend.tensors import PROBE_PASSAGE
from peshkar.triton.engine import TritonEngine
from peshkar.triton.installation import find_triton
from peshkar.triton.library import ModelConfig
from peshkar.triton.repository import plan_repository
from peshkar.triton.server import build_server_command, run_server
from peshkar.triton.settings import InstanceConfig, ListenerConfig
from tests.support.corpora import EXAMPLE
from tests.support.services import find_free_port, start_process, wait_until
from tests.support.triton import try_annotate


def read_configs(directory):
    paths = directory.glob("*/config.pbtxt")
    return {p.parent.name: text_format.Parse(p.read_text(), ModelConfig()) for p in paths}


@contextmanager
def start_engine(installation, plan, bundle):
    listener = ListenerConfig(port=find_free_port())
    with (
        run_server(installation, plan, listener) as pid,
        closing(TritonEngine(listener.address, bundle)) as engine,
    ):
        wait_until(
            lambda: (
                not is_process_running(pid) or isinstance(try_annotate(engine, PROBE_PASSAGE), list)
            )
        )
        yield engine


def test_filled_repository_serves_both_models_after_move_without_peshkar(installation, tmp_path):
    python = installation.interpreter.executable
    assert subprocess.run([python, "-Ic", "import peshkar"], capture_output=True).returncode == 1
    arguments = ["triton", "--fill", str(tmp_path / "filled"), "--device=cpu", "--instances=1"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    repository = (tmp_path / "filled").rename(tmp_path / "moved")
    requirements = (repository / "requirements.txt").read_text().split()
    assert f"openvino=={version('openvino')}" in requirements
    assert find_triton(requirements=requirements) == installation
    listener, passages = (
        ListenerConfig(port=find_free_port()),
        [Passage(EXAMPLE.read_text("utf-8"))],
    )
    command = build_server_command(installation, repository, listener)
    with start_process(command, "", installation.build_environment()):
        for bundle in map(open_bundle, ("fast", "accurate")):
            with closing(TritonEngine(listener.address, bundle)) as engine:
                wait_until(lambda: isinstance(try_annotate(engine, PROBE_PASSAGE), list))
                assert engine.annotate(passages) == Ensemble(bundle, Runtime()).annotate(passages)


def test_engine_raises_unavailable_while_bounded_queue_is_full(installation):
    fast = open_bundle("fast")
    plan = plan_repository([fast], InstanceConfig("cpu", 1))
    plan.models[0].config.dynamic_batching.default_queue_policy.max_queue_size = 1
    with start_engine(installation, plan, fast) as engine:
        with pytest.raises(UnavailableError, match="queue size"):
            engine.annotate([Passage(EXAMPLE.read_text("utf-8"))] * 32)
        assert engine.annotate([PROBE_PASSAGE])[0]


def test_ensemble_matches_local_result_with_split_tasks_and_unsafe_names(installation, tmp_path):
    fast = open_bundle("fast")
    member = replace(
        fast.manifest.members[0], path=str(fast.get_member_directory(fast.manifest.members[0]))
    )
    members = (
        replace(member, name="for roles", tasks=("sentences", "roles")),
        replace(member, name="for $entities", tasks=("entities",), window_tokens=128),
    )
    manifest = replace(fast.manifest, name="my model", members=members)
    bundle = write_manifest(tmp_path, replace(manifest, ensemble=EnsembleConfig()))
    text = EXAMPLE.read_text("utf-8")
    passages = [Passage(text), Passage(text, entities=False, sentences=((0, 500),))]
    plan = plan_repository([bundle], InstanceConfig("cpu", 1))
    with start_engine(installation, plan, bundle) as engine:
        assert engine.annotate(passages) == Ensemble(bundle, Runtime()).annotate(passages)


def test_fill_writes_gpu_repository_without_gpu(tmp_path):
    command = ["triton", "--fill", str(tmp_path), "--device", "cuda", "--instances", "3"]
    assert CliRunner().invoke(main, command).exit_code == 0
    filled = read_configs(tmp_path)
    for name in ("fast", "accurate"):
        *members, join = (filled[step.model_name] for step in filled[name].ensemble_scheduling.step)
        assert len(members) == len(open_bundle(name).manifest.members)
        assert {member.parameters["device"].string_value for member in members} == {"cuda"}
        assert {model.instance_group[0].count for model in (*members, join)} == {3}
        assert join.parameters["device"].string_value == "cpu"
        assert open_stored_bundle(tmp_path / name / "1").version == open_bundle(name).version
    assert "torch" in (tmp_path / "requirements.txt").read_text()
    assert "not empty" in CliRunner().invoke(main, command).output


def test_plan_refuses_bundles_with_same_name():
    accurate = open_bundle("accurate")
    duplicate = Bundle(accurate.directory, replace(accurate.manifest, name="fast"))
    with pytest.raises(InvalidInputError, match="the name 'fast'"):
        plan_repository([open_bundle("fast"), duplicate], InstanceConfig())
