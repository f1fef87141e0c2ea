"""The entry point of both programs in the built folder. The program's own name says which it is."""

import multiprocessing
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    multiprocessing.freeze_support()  # a batch's workers start this same program
    if sys.argv[1:2] == ["-P"]:  # and so does the reader of HDF5 files, which takes it for Python
        runpy.run_module("homolog.formats.text.hdf5_process", run_name="__main__")
    if Path(sys.executable).stem == "homolog":
        from homolog.cli import main
    else:
        from homolog_gui.app import main
    sys.exit(main())
