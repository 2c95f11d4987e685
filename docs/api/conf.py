"""Sphinx's settings for the API reference: `sphinx-build -W docs/api build/api`."""

from tsdiscrim import __version__

project = "tsdiscrim"
release = __version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = True
napoleon_google_docstring = False
napoleon_use_ivar = True
