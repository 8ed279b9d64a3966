"""List a judgment's provisions, with one entry for each pair of provision and statute."""

from collections import defaultdict

from peshkar.annotations.record import Link, Provision
from peshkar.record.judgment import Judgment, get_stages
from peshkar.record.provisions.counterparts import find_counterparts
from peshkar.record.provisions.entries import find_entry_lists
from peshkar.record.provisions.inference import StatuteInference
from peshkar.record.provisions.linking import find_bare_lists, link_provision_lists
from peshkar.record.provisions.parsing import ProvisionList, find_provision_lists
from peshkar.record.statutes.resolution import ResolvedStatutes
from peshkar.text.spans import drop_overlaps


def find_provisions(judgment: Judgment, statutes: ResolvedStatutes) -> tuple[Provision, ...]:
    """Return the provisions in order of first mention."""
    provision_lists = _find_all_lists(judgment, statutes)
    links = link_provision_lists(judgment.text, provision_lists, statutes.references)
    inference = StatuteInference(judgment, links, statutes)
    spans_by_provision: dict[tuple[str, str | None], list[tuple[int, int]]] = defaultdict(list)
    stated_provisions = set()
    for link in links:
        for name, start, end in link.provisions.items:
            statute = inference.infer_statute(link, name)
            spans_by_provision[name, statute].append((start, end))
            if link.link_type is Link.STATED:
                stated_provisions.add((name, statute))
    provisions = []
    for (name, statute), spans in spans_by_provision.items():
        mentions = tuple(judgment.make_mention(*span) for span in spans)
        is_stated = (name, statute) in stated_provisions
        provisions.append(
            Provision(
                name,
                statute,
                Link.STATED if is_stated else Link.INFERRED if statute else Link.UNKNOWN,
                find_counterparts(name, statute),
                get_stages(mentions),
                mentions,
            )
        )
    return tuple(provisions)


def _find_all_lists(judgment: Judgment, statutes: ResolvedStatutes) -> list[ProvisionList]:
    """Return the lists in text order. Of two that overlap, the one that starts first is kept."""
    candidates = [
        *find_provision_lists(judgment),
        *find_entry_lists(judgment.text),
        *find_bare_lists(judgment.text, statutes.references),
    ]
    return drop_overlaps(candidates)
