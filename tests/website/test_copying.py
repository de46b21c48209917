"""An example gets what it needs to run by itself."""

import code
import doctest
import textwrap

import pytest

from website.copying import whole_example, with_imports

DOCSTRING = """Say what it does.

Examples
--------
>>> def twice(x):
...     return 2 * np.array(x)
>>> Path(NOTEBOOKS).name[:5], twice(1).item()
('[0-9]', 2)

Some words, with ``code`` in them.

>>> sf.kernels.rbf(twice(-1).item())
Traceback (most recent call last):
...
svmforms.errors.InputError: gamma ...

The last words.
"""


@pytest.fixture
def block():
    page = whole_example(DOCSTRING, "svmforms.cli.course")
    before, _, rest = page.partition(".. code-block:: pycon\n")
    assert before.startswith("Say what it does.")
    assert rest.rstrip().endswith("\nThe last words.")
    return textwrap.dedent(rest.rstrip().removesuffix("The last words."))


def test_the_examples_become_one_that_needs_no_names_and_shows_true_output(block):
    test = doctest.DocTestParser().get_doctest(block, {}, "block", None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0
    assert ">>> # Some words, with code in them.\n" in block
    assert "cvxpy" not in block


def test_it_can_be_pasted_at_the_prompt(block, capsys):
    console = code.InteractiveConsole()
    console.showsyntaxerror = console.showtraceback = pytest.fail
    for line in block.splitlines():
        if line.startswith((">>>", "...")):
            console.push(line[4:])
    assert "gamma" in capsys.readouterr().out


def test_a_page_gets_its_imports_once():
    page = "```python\n>>> import numpy as np\n\n```\n\n```python\n>>> sf.f(np.e, cp)\n\n```\n"
    imports = ">>> import cvxpy as cp\n>>> import svmforms as sf\n"
    assert with_imports(page) == page.replace(">>> ", imports + ">>> ", 1)
