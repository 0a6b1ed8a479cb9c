"""The wheel, built and installed as a user has it."""

import sys
import sysconfig
import venv

from recallscope.bundle import ROOT
from tests.workflow.project import run

APART = {"PYTHONPATH": ""}


class Installed:
    def __init__(self, folder):
        run(ROOT, sys.executable, "-m", "build", "--no-isolation", "--outdir", folder)  # by way of the sdist
        [self.wheel] = folder.glob("*.whl")
        clean = folder / "clean"
        venv.create(clean, symlinks=True)
        [self.packages] = clean.glob("lib/*/site-packages")
        pip = (sys.executable, "-m", "pip", "--python", clean / "bin/python")
        run(folder, *pip, "install", "--no-deps", "--no-index", self.wheel, env=APART)
        # The dependencies are borrowed. A folder named in a .pth file brings no editable install with it.
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        self._command = clean / "bin" / "recallscope"

    def command(self, folder, *arguments, **options):
        return run(folder, self._command, *arguments, env=APART, **options)

    def init(self, project):
        self.command(project.parent, "init", project)
        return project

    def run(self, project, *arguments, **options):
        return self.command(project, "run", *arguments, **options)
