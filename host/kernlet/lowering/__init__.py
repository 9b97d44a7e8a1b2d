"""Turns operators into kernel steps, and packs their weights. A module per family."""

from kernlet.discovery import import_modules_of

import_modules_of(__name__)
