"""`python -m folthret.export > docs/registers.md` renews the manual's register page."""

import sys

from folthret.export import register_page

sys.stdout.buffer.write(register_page().encode())
