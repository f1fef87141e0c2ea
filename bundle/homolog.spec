# Builds dist/Homolog, a folder that needs no Python: pyinstaller bundle/homolog.spec
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

here = Path(SPECPATH)
# Panels, formats and codecs are imported by name, which the analysis cannot follow.
by_name = [name for top in ("homolog", "homolog_gui", "imagecodecs") for name in collect_submodules(top)]
icons = collect_data_files("qtawesome", includes=["fonts/materialdesignicons6-*"])  # read, never imported
found = Analysis(
    [str(here / "launch.py")],
    hiddenimports=by_name,
    datas=[(str(here.parent / "assets"), "homolog_assets"), *collect_data_files("homolog"), *icons],
    excludes=["dask", "distributed", "matplotlib", "pandas", "pytest", "sklearn", "tkinter", "torch"],
)
code = PYZ(found.pure)
programs = [
    EXE(code, found.scripts, exclude_binaries=True, name="homolog-gui", console=False),
    EXE(code, found.scripts, exclude_binaries=True, name="homolog", console=True),
]
folder = COLLECT(*programs, found.binaries, found.datas, name="Homolog")
if sys.platform == "darwin":
    BUNDLE(folder, name="Homolog.app", info_plist={"LSBackgroundOnly": False})
