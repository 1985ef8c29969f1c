"""vendor.py FOLDER: writes the core library as a few C files and a plain Makefile."""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "src"
BANNER = "/* Joined by Bloomline's `./dev vendor`. Make changes in the project, not here. */\n"
KERNELS = {
    "scalar": "scalar/scalar.c",
    "atomic": "scalar/atomic.c",
    "avx2": "avx2/avx2.c",
    "avx512bw": "avx512/avx512bw.c",
    "avx512": "avx512/avx512.c",
    "neon": "neon/neon.c",
}

MAKEFILE = """\
# Builds libbloomline.a, with GCC or Clang. It needs the headers of xxHash 0.8 and SIMDe 0.7.2 or
# later. Link with -lm and $(OPENMP). With OPENMP= the parallel calls use one thread.
#
# In another build system, give each kernel its flags from here, and no other file: the library
# checks the CPU before it runs a kernel. For that reason, keep these files out of LTO too.
CFLAGS ?= -O3 -fPIC
OPENMP ?= -fopenmp
OBJECTS = bloomline.o kernel_scalar.o kernel_atomic.o
MACHINE := $(shell $(CC) -dumpmachine)

ifneq ($(filter x86_64-%,$(MACHINE)),)
OBJECTS += kernel_avx2.o kernel_avx512bw.o kernel_avx512.o
else ifneq ($(filter aarch64-% arm64-%,$(MACHINE)),)
OBJECTS += kernel_neon.o
endif

ifeq ($(findstring clang,$(shell $(CC) --version)),)
FOR_GCC = {gcc}
endif
AVX2 = {avx2} $(FOR_GCC)
AVX512BW = $(AVX2) {avx512bw}

libbloomline.a: $(OBJECTS)
\t$(AR) rcs $@ $^

bloomline.o: OWN_FLAGS = $(OPENMP)
kernel_avx2.o: OWN_FLAGS = $(AVX2)
kernel_avx512bw.o: OWN_FLAGS = $(AVX512BW)
kernel_avx512.o: OWN_FLAGS = $(AVX512BW) {avx512}

%.o: %.c
\t$(CC) -std=c11 -fvisibility=hidden -I. $(CPPFLAGS) $(CFLAGS) $(OWN_FLAGS) -c -o $@ $<

clean:
\trm -f *.o libbloomline.a

.PHONY: clean
"""

# What a C file defines for itself alone: functions, data, tags, constants and macros.
OWN_NAMES = [
    r"^(?:__attribute__\(\(.*\)\) )?(?:static|BLM_INLINE) [^=(;]*?(\w+)(?:\(|\[|;| =)",
    r"^(?:struct|union|enum) (\w+) \{",
    r"^#define (\w+)",
]


def find(pattern: str, path: Path) -> str:
    found = re.search(pattern, path.read_text(), re.DOTALL)
    if not found:
        sys.exit(f"vendor: {path} no longer has {pattern}")
    return found[1]


def own_names(text: str) -> set[str]:
    names = {name for pattern in OWN_NAMES for name in re.findall(pattern, text, re.MULTILINE)}
    for members in re.findall(r"^enum \w* ?\{(.*?)\};", text, re.MULTILINE | re.DOTALL):
        names.update(re.findall(r"(?:^|,)\s*(?:/\*.*?\*/\s*)?([A-Z]\w*)", members, re.DOTALL))
    return names


def set_apart(texts: dict[str, str]) -> list[str]:
    """Gives a name that several files define the name of its file, so that they can be joined."""
    headers = [path.read_text() for path in (SOURCE / "kernel").glob("*.h")]
    uses = Counter(name for text in [*texts.values(), *headers] for name in own_names(text))
    results = []
    for path, text in texts.items():
        prefix = path.removesuffix(".c").replace("/", "_")
        for name in sorted(own_names(text)):
            if uses[name] > 1:
                # Members and include paths keep their names.
                text = re.sub(rf'(?<![\w./"])(?<!->){name}\b(?![./]\w+\.h|\.h")',
                              f"{prefix}_{name}", text)
        results.append(f"\n/* ==== {path} ==== */\n{text}")
    return results


def with_headers(text: str, seen: set[str], is_header: bool = False) -> str:
    """Puts each private header where it is first included for certain."""
    lines = []
    depth = -int(is_header and "#ifndef BLM_" in text)  # an include guard is no condition
    for line in text.splitlines(keepends=True):
        depth += line.startswith("#if") - line.startswith("#endif")
        included = re.match(r'#include "(.*)"', line)
        if not included or not (SOURCE / included[1]).exists():
            lines.append(line)
        elif included[1] not in seen:
            scope = seen if depth <= 0 else set(seen)
            scope.add(included[1])
            lines.append(with_headers((SOURCE / included[1]).read_text(), scope, True))
    return "".join(lines)


def write(path: Path, text: str) -> None:
    start = "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n"
    path.write_text(BANNER + start + with_headers(text, set()))


def main(folder: Path) -> None:
    lists = SOURCE / "CMakeLists.txt"
    (folder / "bloomline").mkdir(parents=True, exist_ok=True)
    for header in find(r"HEADERS (.*?)SOURCES", lists).split():
        shutil.copy(ROOT / "include" / header, folder / header)
    shutil.copy(ROOT / "LICENSE", folder)

    # views.c exports the inline calls, so it must be the first to include the public header.
    paths = [path for path in find(r"set\(sources(.*?)\)", lists).split()
             if path not in KERNELS.values()]
    paths.sort(key=lambda path: path != "filter/views.c")
    texts = {path: (SOURCE / path).read_text() for path in paths}
    write(folder / "bloomline.c", "".join(set_apart(texts)))
    for name, path in KERNELS.items():
        write(folder / f"kernel_{name}.c", (SOURCE / path).read_text())

    flags = SOURCE / "kernel/kernels.cmake"
    (folder / "Makefile").write_text(MAKEFILE.format(
        avx2=find(r"set\(avx2_flags (.*?)\)", flags),
        gcc=find(r"APPEND avx2_flags (.*?)\)", flags),
        avx512bw=find(r"set\(avx512bw_flags \S+ (.*?)\)", flags),
        avx512=find(r'avx512bw_flags\};(.*?)"', flags)))
    print(f"Wrote the core to {folder}. Run make there.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
