"""What each operator means: its rules, its output shapes and its NumPy reference. A module per family."""

from kernlet.discovery import import_modules_of

import_modules_of(__name__)
