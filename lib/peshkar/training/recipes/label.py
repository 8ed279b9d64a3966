"""Label judgments with the mean probabilities of a bundle's members, for distillation."""

from collections.abc import Sequence
from itertools import batched

from peshkar.evaluation.corpus import Sample, filter_by_task, read_corpora
from peshkar.models.bundle import open_bundle
from peshkar.training.core.progress import ProgressLogger
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.examples import build_examples
from peshkar.training.data.label_files import write_label_file
from peshkar.training.data.labeller import Labeller
from peshkar.training.data.texts import truncate_middle
from peshkar.training.recipes.settings import LabelConfig

TEXTS_PER_FILE = 64
# The gold role stays the most probable one, and the teachers' probabilities rank the others.
GOLD_LABEL_WEIGHT = 0.6


def run_recipe(texts: Sequence[str], config: LabelConfig, run: TrainingRun) -> None:
    """Write numbered label files. A resumed run writes only the files that are missing."""
    teachers = open_bundle(config.teachers)
    samples = filter_by_task("roles", read_corpora(config.gold_label_paths))
    gold_texts = {sample.text for sample in samples}
    samples += [
        Sample(truncate_middle(text, config.max_characters))
        for text in texts
        if text not in gold_texts
    ]
    with run.open_output_directory(teachers.version, samples):
        labeller = Labeller(teachers, run, GOLD_LABEL_WEIGHT)
        shards = {
            run.output_directory / f"labels-{index:05}.safetensors": shard
            for index, shard in enumerate(batched(samples, TEXTS_PER_FILE))
        }
        missing_paths = [path for path in shards if not path.exists()]
        progress = ProgressLogger("labelling", len(shards), len(shards) - len(missing_paths))
        for path in missing_paths:
            write_label_file(
                path, [labeller.label_example(example) for example in build_examples(shards[path])]
            )
            progress.record_step()
