"""Trains a function model: the GNN, the voters, and the combiner that weighs them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfgraph.data.ontology import Ontology
from tfgraph.errors import InputError
from tfgraph.proteins.learning.adapting import copy_weights
from tfgraph.proteins.learning.assessment import assess
from tfgraph.proteins.learning.combiner_task import CombinerTask, Examples, Rehearsal
from tfgraph.proteins.learning.folds import held_out_groups, split_annotations
from tfgraph.proteins.learning.gnn_task import GnnTask
from tfgraph.proteins.learning.subject import Subject
from tfgraph.proteins.model import FunctionModel
from tfgraph.proteins.model.signatures import signatures
from tfgraph.proteins.model.voters import tabulate
from tfgraph.proteins.organism import Organism
from tfgraph.proteins.tally import Tally, catalogue_of
from tfgraph.settings.function import DEFAULT_FUNCTION, DEFAULT_FUNCTION_TRAINING, FunctionSettings
from tfgraph.settings.training import TrainingSettings
from tfgraph.training.loop import fit
from tfgraph.training.run import Result
from tfgraph.training.run_folder import RunFolder

_FEWEST_ANNOTATED = 10
_COMBINER_TRAINING = {
    "epochs": 5,
    "learning_rate": 0.004,
    "schedule": "cosine",
    "weight_decay": 0.02,
}


def train_function(
    train: Sequence[Organism],
    ontology: Ontology,
    *,
    valid: Sequence[Organism] = (),
    test: Sequence[Organism] = (),
    settings: FunctionSettings = DEFAULT_FUNCTION,
    training: TrainingSettings = DEFAULT_FUNCTION_TRAINING,
    run: RunFolder | None = None,
    init_from: FunctionModel | None = None,
) -> Result:
    """Trains on `train`, and scores the result on `test`, which affects nothing else.

    Groups of training organisms are held out in turn. They stop a GNN trained on the rest, and
    show the combiner how far to trust each kind of evidence on an unseen organism. A last GNN then
    trains on all of them, for as long as any fold gained, or until `valid` stops it.

    Args:
        run: Where to keep checkpoints, logs, the model and its export.
        init_from: A model to fine-tune. Its ontology, architecture and combiner are kept, and the
            new organisms join its voters.
    """
    if init_from:
        ontology = init_from.catalogue.ontology
        settings = dataclasses.replace(init_from.settings, batch_size=settings.batch_size)
    _check(train, valid, test, ontology)
    parts = (
        split_annotations(train[0], settings.folds) if len(train) == 1 and not init_from else train
    )
    tallies = [Tally.of(organism, ontology) for organism in parts]
    if init_from:
        replaced = {organism.name for organism in train}
        tallies += [
            t for t in init_from.voters.tallies(init_from.catalogue) if t.name not in replaced
        ]
    width = init_from.catalogue.embedding_width if init_from else _embedding_width(train)
    catalogue = catalogue_of(tallies, ontology, width)
    model = FunctionModel.from_tables(settings, catalogue, tabulate(tallies, catalogue))
    subjects = {place: Subject.of(organism, model) for place, organism in enumerate(parts)}
    validation = [Subject.of(organism, model) for organism in valid]

    start, folds = None, []
    if init_from:
        model.combiner.set_weights(init_from.combiner.get_weights())
        start = functools.partial(copy_weights, init_from, catalogue=catalogue)
    else:
        folds = _fit_combiner(
            model, subjects, held_out_groups(tallies, settings.folds), training, run
        )
        if not valid:
            training = dataclasses.replace(training, epochs=max(fold["epoch"] for fold in folds))
    everyone = np.ones(len(tallies), np.float32)
    task = FunctionTask(model, subjects, validation, everyone, training.seed, start)
    fitted = fit(task, training, run)
    model.gnn.set_weights(fitted.model.get_weights())

    metrics = {"epoch": fitted.epoch, "valid": fitted.valid, "folds": folds}
    metrics |= assess(task, train, test)
    if run:
        run.finish(task, model, metrics)
    return Result(model, metrics)


class FunctionTask(GnnTask):
    """The last stage, whose export is the whole model."""

    def signatures(self, model: FunctionModel) -> dict[str, Any]:
        return signatures(model)

    def example_request(self) -> dict[str, Any]:
        catalogue = self.model.catalogue
        domains = catalogue.domains[:1]
        request: dict[str, Any] = {
            "sources": ["a"],
            "targets": ["b"],
            "weights": [1.0],
            "domain_proteins": ["a"] * len(domains),
            "domains": domains,
            "known_proteins": ["b"],
            "known_terms": [catalogue.ontology.terms[catalogue.ranked[0]]],
        }
        if width := catalogue.embedding_width:
            request |= {"embedded_proteins": ["a"], "embeddings": [[1.0] * width]}
        return request


def _fit_combiner(
    model: FunctionModel,
    subjects: dict[int, Subject],
    groups: list[list[int]],
    training: TrainingSettings,
    run: RunFolder | None,
) -> list[dict[str, Any]]:
    """Sets `model.combiner`, using `model.gnn` as scratch. Returns how each fold's GNN did."""
    rehearsal = Rehearsal(model, training.seed)
    examples: list[Examples] = []
    folds = []
    for number, group in enumerate(groups, 1):
        rest = {place: subject for place, subject in subjects.items() if place not in group}
        held_out = [subjects[place] for place in group]
        available = np.isin(list(subjects), list(rest)).astype(np.float32)
        task = GnnTask(model, rest, held_out, available, training.seed)
        fitted = fit(task, training, run, f"fold_{number}_of_{len(groups)}")
        model.gnn.set_weights(fitted.model.get_weights())
        proteins = sum(len(subject.annotated) for subject in held_out)
        for subject in held_out:  # each fold has an equal say, and within it each protein
            examples += rehearsal.examples(subject, available, len(subject.annotated) / proteins)
        names = [subject.organism.name for subject in held_out]
        folds.append({"held_out": names, "epoch": fitted.epoch, **fitted.valid})
    settings = dataclasses.replace(training, **_COMBINER_TRAINING)  # type: ignore[arg-type]
    fitted = fit(CombinerTask(examples, training.seed), settings, run, "combiner")
    model.combiner.set_weights(fitted.model.get_weights())
    return folds


def _embedding_width(train: Sequence[Organism]) -> int:
    """That of the first organism to have any; the others must then match it."""
    return next((o.embeddings.shape[1] for o in train if o.embeddings is not None), 0)


def _check(
    train: Sequence[Organism],
    valid: Sequence[Organism],
    test: Sequence[Organism],
    ontology: Ontology,
) -> None:
    if not train:
        raise InputError("at least one training organism is needed")
    names = [organism.name for organism in (*train, *valid, *test)]
    for organism in (*train, *valid, *test):
        if names.count(organism.name) > 1:
            raise InputError(
                f"{organism.name}: is given twice; each organism has one role and name"
            )
        annotated = np.count_nonzero(np.diff(organism.truth(ontology).indptr))
        if annotated < _FEWEST_ANNOTATED:
            raise InputError(
                f"{organism.name}: {annotated} proteins have a usable annotation in this ontology; "
                f"at least {_FEWEST_ANNOTATED} are needed. See `tfgraph inspect`."
            )
