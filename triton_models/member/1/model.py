"""Score the words of passages with one member of a bundle."""

from peshkar.triton.backend.adapter import StepAdapter
from peshkar.triton.backend.steps import MemberStep


class TritonPythonModel(StepAdapter):
    load_step = MemberStep
