"""Files that go between Python and the command."""

import datetime
import os
import subprocess
import uuid

import numpy as np

import bloomline
from support import Case, filter_of


def command(*arguments, lines):
    argv = [os.environ["BLOOMLINE"], *map(str, arguments)]
    return subprocess.run(argv, input=lines, text=True, stdout=subprocess.PIPE, check=True).stdout


class Command(Case):
    def build(self, lines, *options):
        command("build", "-p", "1e-6", *options, "-o", self.folder / "built", lines=lines)
        return bloomline.load(self.folder / "built")

    def query(self, made, lines):
        made.save(self.folder / "saved")
        return command("query", self.folder / "saved", lines=lines)

    def test_integers(self):
        ids = self.build("-7\n007\n12\n", "--keys", "int")
        for dtype in (np.int32, np.int64, np.float64):
            self.check(ids.contains(np.array([-7, 7, 12, 13], dtype)), "1110")
        self.assertEqual(self.query(filter_of(np.array([5.0, np.nan])), "4\n5\n"), "5\n")

    def test_rounded_integers_are_refused(self):
        exact = self.build("1e15\n1.5E+3\n1.23456789012E+11\n", "--keys", "int")
        self.check(exact.contains([10**15, 1500, 123456789012]), "111")
        for rounded in ("1.23457E+15", "1E+11", "1.2345678901234568e+17"):
            with self.assertRaises(subprocess.CalledProcessError):
                self.build(rounded, "--keys", "int")

    def test_tuples(self):
        table = 'user,day\nann,mon\n"b,o",\n'
        for kind in ("blocked", "register"):
            pairs = self.build(table, "--columns", "user,day", "--kind", kind, "-p", "0.001")
            self.check(pairs.contains([("ann", "mon"), ("b,o", ""), ("mon", "ann")]), "110")
            with self.refused("text, text"):
                ("ann", 1) in pairs

    def test_uuids(self):
        found, other = uuid.UUID(int=2**127 // 7), uuid.UUID(int=5)
        for options in ((), ("--keys", "uuid")):
            self.check(self.build(f"{found}\n", *options).contains([found, other]), "10")
        self.assertEqual(self.query(filter_of([found]), f"{other}\n{found}\n"), f"{found}\n")

    def test_windows(self):
        recent = self.build("a\n", "-n", "100", "--window", "1h")
        self.assertEqual((recent.info.clock, recent.info.window), ("system", 3600000))
        own = bloomline.Filter(100, 1e-6, kind="rotating", window=1000)
        own.advance(1_600_000_000_000)
        system = bloomline.Filter(100, 1e-6, kind="rotating", window=datetime.timedelta(hours=1))
        for made in (recent, own, system):
            made.add("b")
            self.assertEqual(self.query(made, "b\nc\n"), "b\n")

    def test_digits_with_no_type_are_text(self):
        digits = self.build("1\n2\n")
        self.check(digits.contains(np.arange(3).astype(str)), "011")
        for keys in (np.arange(3), np.arange(3, dtype=np.uint64), [1.0], 1):
            with self.refused("--keys int"):
                digits.contains(keys)

    def test_texts(self):
        self.assertIn("abcd", self.build("ABCD\n", "--keys", "hex"))
        self.assertIn("abcd", self.build("ABCD\n", "--keys", "nocase"))
        self.assertEqual(self.query(filter_of(["żółw"]), "a\nżółw\n"), "żółw\n")
