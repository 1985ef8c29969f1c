#!/usr/bin/env bash
# Compiling unattended: lists that shrink or fail, the file of feeds, and the recipe.
recipe=$(cd "$(dirname "$0")/../../cli/blocklist/recipe" && pwd)
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

names() { seq -f "$1%g.example" "$2"; }

test_a_large_list_that_comes_back_small_keeps_the_old_file() {
    names a 1000 >large
    cp large copy
    names b 50 >small
    for options in -q --filter-only; do
        cp copy large
        bloomline compile $options -o compiled copy large small
        cp compiled before
        for count in 0 249; do
            names a $count >large
            expect_error "--accept-shrink" bloomline compile -q -o compiled copy large small
            cmp compiled before
        done
        mkdir -p elsewhere && cp large elsewhere
        expect_error "only 249 entries" bloomline compile -q -o compiled elsewhere/large
        expect_error "only 0 entries" bloomline compile -q -o compiled /dev/null
        bloomline compile -q -o compiled --accept-shrink copy large small
    done
    names a 70 >large
    : >small
    bloomline compile -q -o compiled large small
}

test_each_feed_has_its_own_options() {
    mkdir etc
    echo a.example >'etc/with space'
    printf 'url,host\nx.example/y,b.example\n' >etc/table
    printf 'url,host\nc.example/y,d.example\n' >etc/urls
    printf 'ip,name\n192.0.2.1,e.example\n' >etc/both
    printf 'f.example\n@@|e.example^\n' >etc/sharing
    echo ok.a.example >etc/friends
    printf '\xEF\xBB\xBF# Feeds\r\n\r\n' >etc/feeds
    printf '%s\r\n' '"with space" --subdomains # why' 'table --column=host --name hosts' \
        'both --columns ip,name' urls 'sharing --share-exceptions' 'friends --allow' >>etc/feeds
    bloomline compile -q -o compiled --columns url --feeds etc/feeds
    printf '%s\n' {x.a,ok.a,b,x.b,d,e}.example {x,c}.example/y 192.0.2.1 >texts
    expect_equal "$(bloomline check -e compiled texts | cut -f1,3 | tr '\t\n' ':,')" \
        "x.a.example:with space,b.example:hosts,c.example/y:urls,192.0.2.1:both,"
}

test_faults_in_a_file_of_feeds_name_their_line() {
    echo a.example >list
    while IFS='|' read -r line message; do
        printf 'list\n%s\n' "$line" >feeds
        expect_error "$message" bloomline compile -o compiled --feeds feeds
        expect_text stderr feeds:2:
    done <<'END'
other --subdomain|not an option
other --column|needs a value
other --allow=no|takes no value
"other|not closed
list|another list
--allow other|a list's path
https://feeds.example/list|fetch it first
END
    expect_error "would overwrite" bloomline compile -o feeds --feeds feeds
    expect_error "names no list" bloomline compile -o compiled --feeds /dev/null
}

test_last_good_entries_stand_in_only_where_they_may() {
    { names a 200 && printf '%s\n' '||x.example^' '@@||ok.x.example^' 192.0.2.0/24; } >ads
    { names a 10 && echo c2.ok.x.example; } >malware
    printf '%s\n' malware 'ads --stand-in' >feeds
    expect_error "could stand in" bloomline compile -q -o compiled --stand-in missing
    bloomline compile -q -o compiled --feeds feeds
    printf '%s\n' {new,a1,a200,ok.x,c2.ok.x}.example 192.0.2.9 >texts
    printf '%s\n' {new,c2.ok.x}.example >malware
    for fault in ': >ads' 'echo "<html>" >ads' 'rm ads'; do
        eval "$fault"
        expect_exit 0 bloomline compile -q -o compiled --feeds feeds
        expect_text stderr "ads: its last good entries stand in"
        expect_equal "$(bloomline check -v compiled texts)" ok.x.example
    done
    rm malware
    expect_error "malware: No such file" bloomline compile -q -o compiled --feeds feeds
}

# Runs the unit's own commands as systemd would, with its folders moved here.
run_service() {
    rm -rf run && mkdir -p run/bloomline-feeds var/lib/bloomline
    local line
    while read -r line; do
        if [[ $line == -* ]]; then eval "${line#-}" || true; else eval "$line" || return; fi
    done < <(sed -En "s| /| $PWD/|g; s|^ExecStart=(-?)/[a-z/]*/|\1|p" "$recipe/bloomline-feeds.service")
}

test_the_recipe_survives_a_feed_that_is_down() {
    curl --help all 2>/dev/null | grep remove-on-error >/dev/null || skip "no curl 7.83 or later"
    mkdir -p etc/bloomline site
    sed "s|https://feeds.example|file://$PWD/site|" "$recipe/feeds.curl" >etc/bloomline/feeds.curl
    sed "s|^/|$PWD/|" "$recipe/feeds.conf" >etc/bloomline/feeds.conf
    names a 200 >site/ads.txt
    printf 'id,url\n1,http://b.example/x\n' >site/malware.csv
    run_service 2>log
    rm site/ads.txt
    printf 'id,url\n2,http://c.example/x\n' >site/malware.csv
    run_service 2>log
    expect_text log "ads: its last good entries stand in"
    expect_equal "$(printf '%s\n' x.a7.example {b,c}.example/x |
        bloomline check -e var/lib/bloomline/feeds.blb | cut -f1,3 | xargs)" \
        "x.a7.example ads c.example/x malware"
}

test_systemd_accepts_the_units() {
    command -v systemd-analyze >/dev/null || skip "systemd-analyze is not installed"
    cp "$recipe"/bloomline-feeds.* .
    sed -i "s|/usr/local/bin/bloomline|$BLOOMLINE|" bloomline-feeds.service
    expect_exit 0 systemd-analyze verify --man=no ./bloomline-feeds.{service,timer}
    expect_equal "$(grep bloomline-feeds stderr || true)" ""
}

run_tests
