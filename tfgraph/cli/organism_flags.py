"""The flags by which `predict` and `explain` are given an organism and a model."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from tfgraph.cli.command import Command
from tfgraph.errors import InputError
from tfgraph.settings.fetching import FetchSettings
from tfgraph.settings.reading import ReadingSettings

if TYPE_CHECKING:
    from tfgraph.proteins.source import OrganismSource

HELP = {
    "network": "Interactions: an edge list, STRING, BioGRID, PSI-MITAB, SIF, GraphML or CX2.",
    "domains": "Pfam domains: protein and domain, InterProScan, HMMER, UniProt or GMT.",
    "annotations": "What is already known: GAF, gene2go, UniProt, GMT or pairs.",
    "organism": "A folder of network.*, domains.* and so on. Other flags replace its files.",
    "taxon": "An NCBI taxon id; the organism is downloaded from STRING.",
    "names": "Readable protein names, such as STRING's protein.info.",
    "sequences": "Proteins as FASTA, in which to find domains with --pfam.",
    "pfam": "Pfam-A.hmm. Needs the `hmmer` extra.",
    "embeddings": "HDF5 or .npz, for a model that was trained with embeddings.",
}
ALIASES_HELP = "Files that join id systems: STRING's aliases, UniProt's id mapping, or pairs."


class OrganismFlags:
    """Defines the flags on `command`, and reads them back."""

    def __init__(self, command: Command) -> None:
        self.sources = {name: command.text(name, help) for name, help in HELP.items()}
        self._aliases = command.texts("aliases", ALIASES_HELP)
        self._model = command.text("model", "A run folder or a SavedModel; or the shipped model.")
        self._reading = command.settings(ReadingSettings)
        self._fetching = command.settings(FetchSettings)

    def source(self) -> "OrganismSource":
        from tfgraph.proteins.source import OrganismSource

        return OrganismSource(
            **{name: flag.value for name, flag in self.sources.items()},
            aliases=self._aliases.value,
            reading=self._reading(),
            fetching=self._fetching(),
        )

    def model(self) -> str | None:
        model = self._model.value
        if model and "://" not in model and not Path(model).is_dir():
            raise InputError(f"{model}: is not a run folder or a SavedModel folder")
        return model or None

    def check_outputs(self, source: "OrganismSource", *outputs: str | None) -> None:
        """Refuses outputs that could not be written or would replace an input, before any work."""
        from tfgraph.data.output import refuse_overwriting_inputs

        paths = [Path(output) for output in outputs if output]
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError(f"{paths[0]}: is named for two outputs; give each its own file")
        for path in paths:
            existing = next(place for place in (path, *path.absolute().parents) if place.exists())
            if existing.is_dir() == (existing is path) or not os.access(existing, os.W_OK):
                raise InputError(f"{path}: cannot be written as a file")
        model = self.model()
        saved = (
            [*Path(model).rglob("saved_model.pb"), *Path(model).glob("*.keras")] if model else []
        )
        refuse_overwriting_inputs(paths, [*source.files.paths, source.pfam, *saved])
