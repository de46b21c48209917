"""The command that starts a submission's process, inside bubblewrap where that works."""

from __future__ import annotations

import os
import shutil
import site
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
START = (
    f"import sys; sys.path.append({str(PACKAGE.parent)!r}); "
    "from svmforms.grading.classroom.child import main; main()"
)
SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts")
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1",
    "PYTHONDONTWRITEBYTECODE": "1", "MPLBACKEND": "Agg",
}  # fmt: skip
#: All else in the instructor's environment, such as tokens, is withheld.
PASSED_ON = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")

WITHOUT = (
    "Running WITHOUT a sandbox, as bubblewrap does not work here. Time and memory are limited, "
    "but a submission can use the network, and read or change any file that you can."
)


@dataclass(frozen=True)
class Sandbox:
    """How submissions are run. `private` are places that they must not see."""

    enabled: bool
    private: tuple[Path, ...] = ()

    @classmethod
    def best(cls, *private: Path) -> Sandbox:
        """Use bubblewrap if Python starts inside it."""
        trial = cls(True, tuple(path.resolve() for path in private))
        if shutil.which("bwrap") is None:
            return cls(False)
        with tempfile.TemporaryDirectory() as scratch:
            command = trial.command(Path(scratch), "import numpy")
            run = subprocess.run(
                command, env=trial.environment(Path(scratch)), capture_output=True, check=False
            )
        return trial if run.returncode == 0 else cls(False)

    def command(self, scratch: Path, code: str = START) -> list[str]:
        """Return the command line."""
        python = [sys.executable, "-P", "-c", code]
        if not self.enabled:
            return python
        words = [
            "bwrap",
            "--unshare-all",
            "--cap-drop",
            "ALL",
            "--die-with-parent",
            "--new-session",
        ]
        words += [
            "--proc",
            "/proc",
            "--remount-ro",
            "/proc",
            "--dev",
            "/dev",
            "--remount-ro",
            "/dev",
        ]
        words += ["--bind", str(scratch), "/scratch", "--chdir", "/scratch"]
        places = [
            *SYSTEM,
            sys.prefix,
            sys.base_prefix,
            *site.getsitepackages(),
            site.getusersitepackages(),
            str(PACKAGE),
        ]
        for place in dict.fromkeys(places):
            words += ["--ro-bind-try", place, place]
        # A private place may lie within what Python needs, as when a course folder is a venv.
        for path in (*self.private, PACKAGE / "grading" / "example"):
            for place in dict.fromkeys(places):
                if path.exists() and path.is_relative_to(root := Path(place).resolve()):
                    seen = str(place / path.relative_to(root))
                    words += (
                        ["--tmpfs", seen, "--remount-ro", seen]
                        if path.is_dir()
                        else ["--ro-bind", os.devnull, seen]
                    )
        return [*words, "--remount-ro", "/", *python]

    def environment(self, scratch: Path) -> dict[str, str]:
        """Return the process's whole environment."""
        home = "/scratch" if self.enabled else str(scratch)
        kept = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR"), home)
        return kept | homes | ENVIRONMENT | {"PYTHONUSERBASE": site.getuserbase()}
