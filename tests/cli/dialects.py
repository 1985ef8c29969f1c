"""Random tables, as the csv module writes them, must give exactly their keys.

Only where the text really can be read in two ways may the command stop instead, and then the option
that it names must settle it.
"""
import csv
import io
import json
import os
import random
import subprocess
import sys

PIECES = ["a", "Bo", "7", "x y", ",", ";", "|", "\t", '"', '""', "\n", ", ", "é", "#", "key", "-"]


def run(*arguments, text):
    return subprocess.run([sys.argv[1], *arguments], input=text, capture_output=True, check=False)


def value(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 4))).strip(" \t\n#")


def try_table(rng):
    width = rng.randint(2, 5)
    place = rng.randrange(width)
    header = [rng.choice(["", f"n{i}", f"a;b,c|{i}"]) for i in range(width)]
    header[place] = "key"
    rows = [[value(rng) for _ in range(width)] for _ in range(rng.randint(1, 30))]
    rows = [row for row in rows if row != header]
    by_name = rng.random() < 0.6
    delimiter = rng.choice(",;\t|")
    out = io.StringIO()
    writer = csv.writer(
        out,
        delimiter=delimiter,
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator="\r\n",
    )
    writer.writerows([header] * by_name + rows)
    text = out.getvalue().replace("\r\n", rng.choice(["\n", "\r\n", "\r"]))
    data = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))

    # JSON carries any string, and equal keys give an equal file.
    keys = "".join(json.dumps({"k": row[place]}) + "\n" for row in rows)
    assert run("build", "-o", "wanted", "--column", "k", text=keys.encode()).returncode == 0
    options = ["--column", "key" if by_name else str(place + 1)]
    result = run("build", "-o", "got", *options, text=data)
    was_refused = result.returncode != 0
    for advice, more in [
        (b"by its number", ["--header"]),
        (b"--delimiter", ["--delimiter", delimiter]),
        (b"--quotes", ["--quotes"]),
    ]:
        if advice in result.stderr:
            options += more
            if "--header" in more:
                options[1] = str(place + 1)
            result = run("build", "-o", "got", *options, text=data)
    with open("wanted", "rb") as wanted, open("got", "rb") as got:
        if result.returncode or wanted.read() != got.read():
            sys.exit(f"FAILED: {options} on {text!r}: {result.stderr.decode() or 'other keys'}")
    return was_refused


def main():
    seed = int(os.environ.get("BLOOMLINE_TEST_SEED", 1))
    print("  seed", seed)
    rng = random.Random(seed)
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    refused = sum(try_table(rng) for _ in range(count))
    assert refused < count / 10, f"{refused} of {count} tables needed an option"


main()
