"""Says what tfgraph understands of a set of files: formats, counts, id overlap, what is dropped.

    tfgraph inspect --network=4932.protein.links.v12.0.txt.gz --annotations=sgd.gaf.gz

Any one file will do. The exit status is 1 if a file's ids are not the network's.
"""

import dataclasses

from tfgraph.cli.command import Command
from tfgraph.cli.organism_flags import ALIASES_HELP, HELP
from tfgraph.errors import InputError
from tfgraph.settings.reading import ReadingSettings

COMMAND = Command(__doc__)
ORGANISM = COMMAND.text("organism", HELP["organism"])
ALIASES = COMMAND.texts("aliases", ALIASES_HELP)
FILES = {
    role: COMMAND.text(role, HELP[role])
    for role in ("network", "domains", "annotations", "names", "sequences", "embeddings")
}
ONTOLOGY = COMMAND.text("ontology", "OBO, against which to check the annotations' terms.")
READING = COMMAND.settings(ReadingSettings)


def main() -> None:
    from tfgraph.data.notes import ERROR
    from tfgraph.proteins.inspection import inspect_files
    from tfgraph.proteins.organism import OrganismFiles

    files = OrganismFiles.in_folder(ORGANISM.value) if ORGANISM.value else OrganismFiles()
    given = {role: flag.value for role, flag in FILES.items() if flag.value}
    given["aliases"] = (*files.aliases, *ALIASES.value)
    files = dataclasses.replace(files, **given)
    if not files.paths and not ONTOLOGY.value:
        raise InputError("give --organism, --network or another file to inspect. See --help.")

    mismatches = []
    for line in inspect_files(files, ONTOLOGY.value, READING()):
        if line.startswith(ERROR):
            mismatches.append(line.removeprefix(ERROR))
        else:
            print(line)
    if mismatches:
        raise InputError(". ".join(mismatches))
