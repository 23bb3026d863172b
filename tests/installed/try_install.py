"""Install linkwood into a clean environment outside the checkout, and do the main job there.

The argument is anything that pip installs, such as a wheel or git+file:///path/to/clone.
"""

import csv
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

TABLE = "name,x,y\n" + "".join(f"r{i},{i % 3 * 100 + i % 7},{i % 5}\n" for i in range(60))


def try_install(requirement, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / "bin"
    install = [programs / "pip", "install", "--quiet", "--no-compile", requirement]
    subprocess.run(install, env=environment, check=True)

    def linkwood(arguments):
        command = [programs / "linkwood", *arguments.split()]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    (folder / "in.csv").write_text(TABLE)
    job = linkwood("tree in.csv -k 3 -o out.csv --plot tree.png --report report.html")
    assert job.returncode == 0, job.stderr
    rows = csv.DictReader((folder / "out.csv").read_text().splitlines())
    assert [row["cluster"] for row in rows] == ["0", "1", "2"] * 20
    assert (folder / "tree.png").read_bytes().startswith(b"\x89PNG")
    assert "DecompressionStream" in (folder / "report.html").read_text("utf-8")  # from its scripts

    without_dask = linkwood("tree in.csv -k 3 --workers 2")
    assert without_dask.returncode == 1, without_dask.stderr
    assert "[dask]" in without_dask.stderr, without_dask.stderr


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        try_install(sys.argv[1], Path(temporary))
    print(f"{sys.argv[1]} installs and runs.")
