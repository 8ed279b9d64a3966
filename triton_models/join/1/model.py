"""Join the members' scores into sentences, roles and entities."""

from peshkar.triton.backend.adapter import StepAdapter
from peshkar.triton.backend.steps import JoinStep


class TritonPythonModel(StepAdapter):
    load_step = JoinStep
