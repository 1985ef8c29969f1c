"""What the tests share."""

import pathlib
import tempfile
import unittest
import warnings

import numpy as np

import bloomline
from bloomline import ListWarning, OverfillWarning, PrecisionWarning

# Low enough for a test to expect exact answers. The keys are fixed, so a pass is repeatable.
EXACT = 1e-7


def filter_of(column, **options):
    made = bloomline.Filter(1000, EXACT, **options)
    made.add(column)
    return made


class Case(unittest.TestCase):
    def setUp(self):
        self.enterContext(warnings.catch_warnings())
        for category in (PrecisionWarning, ListWarning, OverfillWarning):
            warnings.simplefilter("error", category)
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check(self, answers, expected):
        """`expected` has a 0 or a 1 for each row."""
        self.assertIs(type(answers), np.ndarray)
        self.assertEqual(answers.dtype, bool)
        self.assertEqual("".join(str(int(answer)) for answer in answers), expected)

    def refused(self, pattern=""):
        return self.assertRaisesRegex(bloomline.KeyTypeError, pattern)
