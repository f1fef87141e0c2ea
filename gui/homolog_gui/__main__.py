import sys

from homolog_gui.app import main

sys.exit(main())
