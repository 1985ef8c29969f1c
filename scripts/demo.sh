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

heading "Filters of a real word list"
words=/usr/share/dict/american-english-insane
show word_list "$words"

heading "Filters of real addresses: where each network of the IPFire Location database starts"
# The package is only unpacked, because installing it would start Tor. Its data is CC BY-SA 4.0.
if apt-get download -qq tor-geoipdb 2>/dev/null; then
    dpkg-deb --fsys-tarfile tor-geoipdb*.deb | tar -xO ./usr/share/tor/geoip |
        awk -F, '/^[0-9]/ { printf "%d.%d.%d.%d\n", $1 / 2^24, $1 / 2^16 % 256, $1 / 2^8 % 256, $1 % 256 }' \
            >addresses.txt
    show word_list addresses.txt
else
    echo "Skipped: they come from the package tor-geoipdb, which apt-get could not fetch"
fi

heading "The words in a static filter, which is the smallest kind"
show bloomline build --kind static --keys nocase -o words.blf "$words"
show bloomline info words.blf

heading "A blocklist, and the packets that match it"
show bloomline compile -o demo.blb demo-list.txt
show write_capture demo.pcap
show bloomline scan demo.blb -r demo.pcap -w matches.pcap

heading "The lines of a compressed log that hold something listed"
gzip >demo.log.gz <<'END'
sshd[311]: Failed password for root from 203.0.113.77 port 40122
sshd[312]: Accepted publickey for deploy from 203.0.113.7 port 40123
dnsmasq[812]: query[A] status.ads.example.net from 10.0.0.5
dnsmasq[812]: query[A] eu.ads.example.net from 10.0.0.5
{"event":"download","url":"http:\/\/files.example.org\/downloads\/bad\/x.exe"}
END
show bloomline search demo.blb -n demo.log.gz

heading "A rotating filter before a cache"
show cache_admission
