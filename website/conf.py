"""Sphinx's settings."""

from numpydoc.xref import DEFAULT_LINKS

import svmforms
from website.reference import public_classes

project = html_title = "svmforms"
release = svmforms.__version__

extensions = [
    "myst_nb",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.githubpages",
    "sphinx.ext.viewcode",
    "sphinx_copybutton",
    "website.docstrings",
    "website.words",
]

# Markdown, as GitHub and Jupyter read it
myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3
smartquotes = False  # It would turn --target into a dash.

# Notebooks show the outputs that they store.
nb_execution_mode = "off"
nb_render_markdown_format = "myst"

# Docstrings
default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # Each docstring gives the types in words.
autosummary_generate = False
numpydoc_show_class_members = False
numpydoc_xref_param_type = True  # A type links to its class, if that is one of ours.
numpydoc_xref_aliases = {name: name for name in DEFAULT_LINKS}  # Those lead to other manuals.
numpydoc_xref_aliases |= {
    name: f":class:`~{full_name}`" for name, full_name in public_classes().items()
}
numpydoc_xref_ignore = "all"
toc_object_entries_show_parents = "hide"

# MathJax is copied into the site. Its menu offers parts that are not, so it is off.
mathjax_path = "mathjax/es5/tex-chtml-full.js"
mathjax3_config = {"options": {"enableMenu": False}}

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_js_files = ["downloads.js", "enlarge.js", "fit.js", "search.js"]
html_copy_source = html_show_copyright = False
html_use_index = html_domain_indices = False  # The search finds every name.
copybutton_prompt_text = r">>> |\.\.\.(?: |$)"
copybutton_prompt_is_regexp = True
