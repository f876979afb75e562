"""What a function model's numbers refer to. It travels inside the model as JSON."""

import dataclasses
import json
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tfgraph.data.ontology import Ontology


@dataclasses.dataclass(frozen=True, eq=False)
class Catalogue:
    """The vocabularies of a function model.

    Attributes:
        ontology: The release that the model was trained with.
        ranked: Places in `ontology` of every term but the roots, in each aspect the commonest in
            training first. A parent is at least as common as its child, and comes before it.
            Inside the model a term is its rank.
        seen: How many of them occur in training.
        domains: The domains of annotated training proteins.
        organisms: The names of the training organisms.
        embedding_width: Of the protein language model features, or 0 without them.
    """

    ontology: Ontology
    ranked: np.ndarray
    seen: int
    domains: list[str]
    organisms: list[str]
    embedding_width: int

    @property
    def aspects(self) -> np.ndarray:
        """Each ranked term's aspect."""
        return self.ontology.aspects[self.ranked].astype(np.int32)

    def to_json(self) -> str:
        parents = self.ontology.parents
        fields = {field.name: getattr(self.ontology, field.name) for field in _ONTOLOGY_FIELDS}
        ontology = fields | {"parents": [parents.indices, parents.indptr]}
        return json.dumps(
            vars(self) | {"ontology": ontology}, default=np.ndarray.tolist, separators=(",", ":")
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> "Catalogue":
        saved: dict[str, Any] = json.loads(text)
        parts = saved["ontology"]
        (indices, splits), size = parts["parents"], len(parts["terms"])
        arrays = {
            "terms": np.array(parts["terms"], object),
            "names": np.array(parts["names"], object),
            "aspects": np.array(parts["aspects"], np.int8),
            "parents": csr_array((np.ones(len(indices), bool), indices, splits), (size, size)),
        }
        saved.update(
            ontology=Ontology(**parts | arrays), ranked=np.array(saved["ranked"], np.int32)
        )
        return cls(**saved)


_ONTOLOGY_FIELDS = dataclasses.fields(Ontology)
