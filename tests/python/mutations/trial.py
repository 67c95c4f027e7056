"""Makes mutants, and has both validators judge them."""

import json
import os
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from mutations.legacy import LegacyMutator
from mutations.model import ModelMutator

BATCH = 500


@dataclass(frozen=True)
class Trial:
    path: Path
    upstream: str  # valid, invalid or crash
    upstream_message: str
    diagnostics: list

    @property
    def errors(self):
        return [diagnostic for diagnostic in self.diagnostics if diagnostic["severity"] == "error"]

    @property
    def agrees(self):
        """A crash counts as a refusal."""
        return (self.upstream == "valid") == (not self.errors)


def mutant(seeds, number):
    """A name and an envelope, which depend on nothing but the number. One mutant in five has two changes."""
    generator = random.Random(number)
    form = (LegacyMutator, ModelMutator)[number % 2]
    mutations = sorted(name for name in vars(form) if name.startswith("mutate_"))
    while True:
        seed = generator.choice(seeds)
        mutator = form(seed, generator)
        original = repr(mutator.package)
        chosen = generator.sample(mutations, 2 if generator.random() < 0.2 else 1)
        try:
            for name in chosen:
                getattr(mutator, name)()
        except IndexError:
            continue
        if repr(mutator.package) != original:
            return "-".join([str(number), seed.name, *chosen]).replace("mutate_", ""), mutator.envelope()


def judge(hugrun_path, paths):
    upstream = subprocess.run(
        [sys.executable, "-m", "mutations.upstream"],
        input="\n".join(map(str, paths)),
        cwd=Path(__file__).parents[1],
        env={**os.environ, "RUST_BACKTRACE": "0"},
        capture_output=True,
        text=True,
        check=True,
    )
    files = []
    for start in range(0, len(paths), BATCH):
        command = [hugrun_path, "validate", "--format", "json", *paths[start : start + BATCH]]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode in (0, 1) and not done.stderr, done.stderr
        files += json.loads(done.stdout)["files"]
    return [
        Trial(path, theirs["verdict"], theirs["message"], ours["diagnostics"])
        for path, theirs, ours in zip(
            paths, map(json.loads, upstream.stdout.splitlines()), files, strict=True
        )
    ]


def write_all(folder, envelopes):
    paths = []
    for name, envelope in envelopes:
        paths.append(folder / f"{name}.hugr")
        paths[-1].write_bytes(envelope)
    return paths
