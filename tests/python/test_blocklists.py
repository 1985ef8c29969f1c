import gzip
import ipaddress
import pickle

import numpy as np

import bloomline
from bloomline import Blocklist, Entry
from support import Case

ENTRIES = ["192.0.2.0/24", "*.example.com", "example.org/bad/"]
TEXTS = ["192.0.2.7", "A.Example.com.", "http://example.org/bad/x", "ok.example.com", "x.org", None]


class Blocklists(Case):
    def test_checking(self):
        listed = Blocklist(ENTRIES, allow=["ok.example.com"])
        listed.save(self.folder / "list")
        for same in (
            Blocklist.load(self.folder / "list"),
            Blocklist.load(self.folder / "list", mmap=True),
            pickle.loads(pickle.dumps(listed)),
        ):
            self.check(same.contains(TEXTS), "111000")
        address = ipaddress.ip_address("192.0.2.9")
        self.check(listed.contains(np.array(TEXTS[:-1])), "11100")
        self.check(listed.contains([address, address + 256]), "10")
        self.check(listed.contains_ipv4(np.array([int(address), 1], ">u4")), "10")
        self.assertIn(address, listed)
        self.assertIs(listed.contains("x.org"), False)
        self.assertEqual(listed.match(address), Entry("192.0.2.0/24", "entries"))
        self.assertIsNone(listed.match("ok.example.com"))
        self.assertIn(Entry("ok.example.com", "allow", True), listed.entries())
        self.check(Blocklist([]).contains(TEXTS), "000000")
        with self.refused("contains_ipv4"):
            listed.contains([int(address)])

    def test_compiling_files(self):
        path = self.folder / "feed.csv"
        path.write_bytes(b"\xef\xbb\xbfid,host\r\n1,example.com\r\n2,not a name!\r\n")
        with self.assertWarnsRegex(bloomline.ListWarning, "skipped 1.*feed.csv:3"):
            listed = Blocklist.compile(path, column="host")
        self.assertEqual(listed.match("example.com"), Entry("example.com", str(path)))
        with self.assertRaisesRegex(bloomline.ArgumentError, "feed.csv:3"):
            Blocklist.compile([path], column="host", strict=True)
        with self.assertRaises(FileNotFoundError):
            Blocklist.compile(self.folder / "absent")
        with self.assertRaises(bloomline.FormatError):
            Blocklist.load(path)

    def test_lists_keep_their_exceptions_and_a_hit_names_them_all(self):
        paths = ads, malware = self.folder / "ads", self.folder / "malware.csv.gz"
        ads.write_text("||a.example^\n||b.example^\n@@||x.b.example^\n")
        malware.write_bytes(gzip.compress(b"name,ip\na.example,192.0.2.1\nx.b.example,\n"))
        options = dict(columns=["name", "ip"], subdomains=True)
        with self.assertWarnsRegex(bloomline.ListWarning, "ads: no header names the column"):
            listed = Blocklist.compile(paths, **options)
            shared = Blocklist.compile(paths, share_exceptions=True, **options)
        self.assertEqual(listed.sources("www.a.example"), [str(ads), str(malware)])
        self.assertEqual(listed.sources("x.b.example"), [str(malware)])
        self.assertEqual(listed.sources("192.0.2.1"), [str(malware)])
        self.assertEqual(listed.sources("c.example"), [])
        self.assertNotIn("x.b.example", shared)
        with self.assertRaisesRegex(bloomline.ArgumentError, "both the columns"):
            Blocklist.compile(malware, column=["name", "ip"])
