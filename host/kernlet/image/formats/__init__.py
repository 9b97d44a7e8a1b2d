"""How each build system wants an export's C files arranged, and what it needs beside them."""
