# shellcheck shell=bash
# demo.sh BUILD_FOLDER
set -euo pipefail
# shellcheck source=scripts/common.sh
source scripts/common.sh

PATH=$1:$1/examples:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp examples/demo-list.txt "$folder"
cd "$folder"

show() {
    echo "\$ $*"
    "$@"
}

heading "A filter of a real word list"
show word_list /usr/share/dict/american-english-insane

heading "A blocklist, and the packets that match it"
show bloomline compile -o demo.blb demo-list.txt
show write_capture demo.pcap
show bloomline scan demo.blb -r demo.pcap -w matches.pcap

heading "A rotating filter before a cache"
show cache_admission
