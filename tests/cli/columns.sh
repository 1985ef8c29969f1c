# shellcheck shell=bash
# Keys from a column of CSV, a delimited field or a JSON key.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

here=$(realpath "$(dirname "$0")")

# expect_keys KEYS TEXT OPTION...: with the options, the text gives the filter that the keys do.
expect_keys() {
    printf '%b' "$1" | bloomline build -o wanted -p 1e-9
    printf '%b' "$2" >table
    expect_exit 0 bloomline build -o filter -p 1e-9 "${@:3}" table
    cmp -s wanted filter || fail "other keys from '$2'"
}

test_tables_as_people_save_them_give_the_same_keys() {
    local text
    for text in 'id,user\n1,ann\n2,bob\n' '\xEF\xBB\xBF"USER";"id"\r\n"ann";1\r\n\r\nbob;2' \
        'id\tuser\tnote\n1\tann\tx,y\n2\tbob\t\n' 'id | user\n1 | ann\n2 | "bob" \n' \
        'sep=;\nid;user\n1,5;ann\n2,5;bob\n' 'User\nas of today\n\nid,user\n1,ann\n,\n2,bob,,\n' \
        'User,,\n,,\nid,user,x\n1,ann,\n2,bob,\n3,,\n' '# a user list\n# id,user\n1,ann\n2,bob\n# end\n' \
        '#separator x\n#fields\tid\tuser\n#types\tint\tstring\n1\tann\n2\tbob\n' 'user\nann\nbob\n' \
        'id,user\n1,ann\n\xEF\xBB\xBFid,user\n2,bob\n' '"the\nid",user\n"1\n,x",ann\n5" disk,bob\n' \
        '{"id":{"user":"x"},"user":"ann"}\n{ "User" : "\\u0062ob", "a": ["}"] }\n{"user":null}\n' \
        'id,user\r\r\n1,ann\r\r\n2,"bob"\r\r\n' 'User\nid,user\n1,ann\n2,bob\n' \
        'id,user\r1,ann\r"2\n",bob\r' '#fields\tid\tuser\n1\tann\n2\t-\n3\tbob\n4\t(empty)\n#close\tx\n' \
        '[{"user":"ann"},{"by":{"user":"bob"}}]' '\xEF\xBB\xBF[\r\n {\r\n "user": "ann"\r\n },\r\n {"user": "bob"}\r\n]\r\n' \
        '{\n"all": [{"user": "ann"}]\n}\n{\n"user": "bob", "n": 1\n}' '{"name":null,"user":"ann"}\n{"name":"bob"}' \
        '{"user":["ann","bob"]}\n{"user":[]}\n'; do
        expect_keys 'ann\nbob\n' "$text" --column name --column user
        [[ ! -s stderr ]]
    done
}

test_build_searches_a_lone_json_object_at_every_depth() {
    local team='{"user":"ann","team":[{"user":"bob"}]}'
    expect_keys 'ann\nbob\n' "$team" --column user
    expect_keys 'ann\nbob\n' "${team/,/,\\n}\n\n" --column user
    expect_keys 'ann\nbob\n' "{\"notes\":\"$(printf '%03000000d' 0)\",${team#?}\n" --column user
    expect_keys 'ann\n' "[$team]" --column user
    expect_keys 'ann\ncy\n' "$team\n{\"user\":\"cy\"}" --column user
    expect_exit 1 bloomline query filter --column user <<<'{"user":"x","team":[{"user":"ann"}]}'
}

test_columns_by_number_and_delimited_fields() {
    expect_keys 'ann\nbob\n' '# title, as a comment\n1;ann\n2;bob;more\n' --column 2
    expect_keys 'ann\nbob\n' 'id,user\n1,ann\n2,bob\n' --column 2 --header
    expect_keys 'ann\nbob\n' '#separator x\n#path\tconn\n#fields\ta\tb\n1\tann\n2\t-\n3\tbob\n#close\tx\n' \
        --column 2
    expect_keys 'ann\nb;ob\ncy\n' 'ann\nb;ob\ncy\n' --column 1
    expect_keys 'ann\nbob\n' '1,5;ann\n2;bob\n' --column 2
    expect_keys '1\n2\n' '1,"a (b; c)"\n2,"d; e"\n' --column 1
    expect_keys '"a\n#b\n c\n' '"a:1\n#b:2\n c\n' --delimiter :
    expect_keys '"a\nb\n' '1\t"a\n2\tb\n' --delimiter tab --column 2 --no-quotes
    expect_keys '\xAB\xCD\n' '\xAB\xCD:1\n' --delimiter :
    expect_error "a number from 1" bloomline build -o filter --column 0
    expect_error "one character" bloomline build -o filter --delimiter ab
}

test_a_row_never_takes_the_place_of_the_header() {
    expect_keys 'a\nword\nb\n' ',word\n0,a\n1,word\n2,b\n' --column word
    expect_keys 'word\nb\n' 'word,\nword,x\nb,y\n' --column word
    expect_keys 'word,a,b\nc,d,e\n' 'word;\nword,a,b;1\nc,d,e;2\n' --column word
    expect_keys 'word|a\nb\n' '#\tword\tn\n\tword|a\tx\n\tb\ty\n' --column word
    expect_keys 'a\nb\n' '#,word,n\nx,a,word\ny,b,z\n' --column word
    printf '%s\n' word '""' a 'b|word' '#c' d >table
    expect_error "could each be the header" bloomline build -o filter --column word table
    expect_keys 'type\nb\n' '# id,type\nx,type\ny,b\n' --column type
    expect_keys '80\n' '#fields\tport\tn\n#types\tport\tcount\n80\t1\n' --column port
}

test_columns_together_make_one_key() {
    printf '%s\n' user,day ann,mon ann,tue ann,mon an,nmon ann, ann, >table
    expect_equal "$(bloomline dedup --columns user,day table | xargs)" "user,day ann,mon ann,tue an,nmon ann,"
    for kind in blocked static; do
        bloomline build -o filter -p 1e-6 --kind $kind --columns user,day table
        bloomline info filter | grep -q '^columns  *ss$'
        expect_exit 0 bloomline query --columns u,d filter <<<'{"d":"tue","by":{"u":"ann"}}'
        expect_exit 0 bloomline query --columns 3,1 filter <<<'tue;x;ann'
        expect_exit 1 bloomline query --columns day,user filter table
    done
    expect_error "tuples of 2 columns" bloomline query --column user filter table
    expect_error "tuples of 2 columns" bloomline query --columns user,day,day filter table
    expect_error "has all the columns" bloomline query --columns user,week filter table
    expect_error "does not go with --keys" bloomline dedup --columns user,day --keys int table
    bloomline build -o filter --column user table
    expect_error "not tuples" bloomline add --columns user,day filter table
}

test_tables_as_pythons_csv_module_writes_them() {
    command -v python3 >/dev/null || skip "no python3"
    python3 "$here/dialects.py" "$BLOOMLINE"
}

test_escapes_are_undone() {
    expect_keys 'a,"b"\n#tag\n"c" d\n' 'k,n\n"a,""b""",1\n#tag,2\n"c" d,3\n' --column k
    expect_keys 'a/"\\\t\né😀\n18446744073709551615\n' \
        '{"k":"a\\/\\"\\\\\\t"}\n{"k":"\\u00e9\\ud83d\\ude00"}\n{"k":18446744073709551615}\n' --column k
    printf 'k\n"a\r\nb"\n' | bloomline build -o filter --column k
    expect_exit 0 bloomline query --column k filter <<<'{"k":"a\nb"}'
}

test_whole_records_are_printed_under_one_header() {
    bloomline build -o filter -p 1e-9 <<<"ann"
    printf 'Title\nnote,user\n"two\nlines",ann\nx,\ny,bob\nz,ann\n' >table
    expect_equal "$(bloomline query --column user filter table table)" \
        $'note,user\n"two\nlines",ann\nz,ann\n"two\nlines",ann\nz,ann'
    expect_equal "$(bloomline query -v --column user filter table)" $'note,user\nx,\ny,bob'
    expect_equal "$(bloomline query -c --column user filter table)" 2
    expect_equal "$(bloomline dedup --column user table)" $'note,user\n"two\nlines",ann\nx,\ny,bob'
    expect_exit 1 bloomline query --column note filter table
    expect_equal "$(cat stdout)" "note,user"
    expect_exit 1 bloomline query --column user filter <<<"id,user"
    expect_equal "$(cat stdout)" "id,user"

    printf '{"k":["x","ann","ann"]}\n{"k":["x","y"]}\n' >objects
    expect_equal "$(bloomline query --column k filter objects)" '{"k":["x","ann","ann"]}'
    expect_equal "$(bloomline query -v --column k filter objects)" '{"k":["x","y"]}'
    expect_error "objects:1: the key is an array" bloomline dedup --column k objects
}

test_add_and_remove_take_columns() {
    bloomline build -o filter -n 100 -p 1e-9 --kind counting --keys hex /dev/null
    printf 'AA:1\nBB:2\n' | bloomline add --delimiter : filter
    bloomline remove --column hash filter <<<'{"hash":"aa"}'
    expect_equal "$(printf 'aa\nbb\n' | bloomline query filter)" bb
}

test_quoted_line_ends_survive_the_cuts_between_chunks() {
    {
        echo "note,id"
        seq 1 60000 | sed 's/.*/"a\n""b"",\n0\n",&/'
        echo '"' && seq 1 200000 && echo '",60001'
    } >table
    seq 1 60001 | bloomline build -o filter --keys int
    for threads in 1 3; do bloomline query -j $threads --column id filter table | cmp - table; done
    gzip -1c table | bloomline dedup -p 1e-9 --column id | cmp - table
}

test_what_is_ambiguous_is_named() {
    refuses() { expect_error "$1" bloomline build -o filter "${@:3}" < <(printf '%b' "$2"); }
    refuses "no header or row has the column 'usr'" 'id,user\n1,ann\n' --column usr
    refuses "no header or row has the column '3'" 'id,user\n1,ann\n' --column 3
    refuses "input:3: a quote that opens" 'id,user\n1,ann\n2,"bob\n3,cy\n' --column user
    refuses "input:2: a quote that opens" 'id,user\n1,"ann\n2,"bob"\n' --column user
    refuses "input:2: more fields than the header" 'name,id\nLee, Ann,1\n' --column id
    refuses "input:4: 'x' is not a key of type int" 'a,id\n"\n",1\nb,x\n' --column id --keys int
    refuses "input:2: not one whole JSON object" '{"k":1}\n{"k":2,"a":"\n' --column k
    refuses "the JSON is cut short" '[\n{"k":1},\n' --column k
    refuses "input: record 2: not one whole" '[\n{"k":\n1},\n{"k":1 2}]' --column k
    refuses "input:1: the key is not a string" '{"k":[[1]]}\n' --column k
    refuses "input:1: an object has more than one" '{"a":1,"b":2}\n' --column a --column b
    refuses "both the columns 'a' and 'b'" 'a,b\n1,2\n' --column a --column b
    refuses "both the columns '1' and '2'" 'a,b\n1,2\n' --column 1 --column 2
    refuses "the column 'a' twice" 'a,b,a\n1,2,3\n' --column a
    refuses "no header or row has the column 'user'" 'id,kind\n1,user\n2,admin\n' --column user
    refuses "could each be the header" 'user,,\nid,user,x\na,b,c\n' --column user
    refuses "could be ',' or '|'" '1|Lee, Ann\n2|Ng, Bo\n' --column 1
    refuses "only some of the rows" 'ann\nLee, Bo\ncy\n' --column 1
    refuses "input:2: more fields" '"id"\t"item"\n"1"\t707\t"nut"\n' --column id
    refuses "input:2: more fields" '"id"\n"1"\t707\n' --column id
    refuses "input:2: a quote is escaped with a backslash" 'a,b\n"x\\"y",2\n' --column a
    refuses "input:3: a log with other fields" '#fields\ta\tb\n1\t2\n#fields\tb\ta\n' --column a
    local stray='id\tlabel\n1\t"long rod\n2\twasher\n3\tpipe 3"\n'
    refuses "input:2: a quote that opens in this row swallows" "$stray" --column id
    refuses "no record has the column" '{"a":1}\n{"a":2}\n' --column k
    [[ ! -e filter ]]
    expect_keys '1\n' "$stray" --column id --quotes
    expect_keys '1\n2\n3\n' "$stray" --column id --no-quotes
    expect_keys '1\n' 'id,place\n1,"12 Main St\nSpringfield, IL"\n' --column id
    expect_keys 'a\n' '{"k":"a"}\n{"count":1}\n' --column k
    expect_text stderr "table:2: this record lacks the column"
}

test_a_record_from_a_pipe_is_answered_before_the_pipe_ends() {
    bloomline build -o filter <<<"ping"
    mkfifo questions answers
    bloomline query --column word filter <questions >answers &
    exec 3>questions 4<answers
    printf 'id,word\n1,ping\n"2\n' >&3
    for wanted in id,word 1,ping; do
        read -r -t 60 answer <&4
        expect_equal "$answer" $wanted
    done
    echo '",ping' >&3
    exec 3>&-
    expect_equal "$(cat <&4)" $'"2\n",ping'
    wait $!
}

run_tests
