/* Feeds in CSV and JSON lines. */
#include "fixture.h"

TEST(csv_as_feeds_and_spreadsheets_write_it) {
    const char *const feeds[] = {
        "id,url,tags\n1,\"http://a.example/x,y\",\"b.example,c\"\n2,192.0.2.1,\n",
        "#####\n# A feed, by url #\n#\n# id,url,type\n\"1\", \"http://a.example/x,y\", \"url\"\n"
        "# between\n\"2\", \"192.0.2.1\", \"ip\"\n",
        "\xEF\xBB\xBF"
        "ID;URL;Note\r\n;http://a.example/x,y;\"two\r\n# lines\"\r\n;;\r\n2;192.0.2.1;",
        "sep=;\n;url\n1;http://a.example/x,y\n2;192.0.2.1\n",
        "id\tnote\tUrl\n\t\thttp://a.example/x,y\n2\ta b\t192.0.2.1\n",
        "\nid,url\n1,\"http://a.example/x,y\"\nid,url\n2,192.0.2.1\n",
        "# See: licence, terms, url, contact\nurl,id\n\"http://a.example/x,y\",1\n192.0.2.1,2\n",
        "url\rhttp://a.example/x%2Cy\r192.0.2.1\r"};
    for (size_t i = 0; i < COUNT_OF(feeds); i++) {
        const bloomline_blocklist *list = compile_column("url", feeds[i]);
        CHECK_TEXT(notices, "");
        CHECK_EQUAL(entry_count(list), 2);
        CHECK_VERDICT(list, "http://a.example/x,y", "a.example/x,y");
        CHECK_VERDICT(list, "192.0.2.1", "192.0.2.1");
    }
}

TEST(title_rows_are_skipped_and_reported) {
    const bloomline_blocklist *list =
        compile_column("ip", "Our list,\n,\nMade in March\nip,note\n192.0.2.1,x\n");
    CHECK_EQUAL(entry_count(list), 1);
    CHECK_NOTICE("skip 1: ");
    CHECK_NOTICE("skip 3: ");
}

TEST(a_column_can_be_chosen_by_number) {
    const bloomline_blocklist *list = compile_column("2", "# banner\n1;a.example\n2;b.example\n");
    CHECK_TEXT(notices, "");
    CHECK_EQUAL(entry_count(list), 2);
    CHECK_VERDICT(list, "a.example", "a.example");
}

TEST(a_wrong_column_is_an_error_and_not_a_misreading) {
    CHECK_STATUS(try_list("url,status\nhttp://a.example/x,online\n", 0, "link"),
                 BLOOMLINE_ERROR_INPUT);
    CHECK_NOTICE("no header names the column");
    CHECK_STATUS(try_list("{\"a\": \"a.example\"}\n{\"a\": \"b.example\"}\n", 0, "b"),
                 BLOOMLINE_ERROR_INPUT);
    CHECK_NOTICE("lacks the column");
}

TEST(csv_without_a_chosen_column_is_an_error_and_not_a_misreading) {
    CHECK_STATUS(try_list("url,status\nhttp://a.example/x,online\n", 0, NULL),
                 BLOOMLINE_ERROR_INPUT);
    CHECK_NOTICE("skip 2: looks like CSV");
}

TEST(rows_without_a_header_that_pass_for_urls_get_a_warning) {
    compile("# url,status\nhttp://a.example/x,online\nhttp://a.example/y,offline\n");
    CHECK_NOTICE("if this is CSV");
    compile("a.example/1,2\na.example/3;4\na.example/5\na.example/6\n");
    CHECK_TEXT(notices, "");
}

TEST(a_whole_row_that_starts_like_a_comment_is_read_with_a_warning) {
    const char *text = "n,url\n#1,a.example\n# so far, so good\n2,b.example\n";
    CHECK_EQUAL(entry_count(compile_column("url", text)), 2);
    CHECK_TEXT(notices, "warning 2: rows that start with # and no space are read as rows\n");
}

TEST(a_plain_list_is_still_read_beside_feeds) {
    const char *text = "# URL\n0.0.0.0 a.example\n192.0.2.0/24 ; x, y\nhttp://b.example/x;y\n";
    CHECK_VERDICT(compile_column("url", text), "b.example/x;y", "b.example/x;y");
    CHECK_NOTICE("plain list");
    CHECK_OK(try_list(text, BLOOMLINE_LIST_STRICT, "url"));
}

TEST(rows_without_an_entry_are_skipped_with_their_line_and_a_wide_one_is_an_error) {
    const char *text = "note,url\n\"a\nb\",nonsense\nx\nx\"y,b.example\n";
    CHECK_EQUAL(entry_count(compile_column("url", text)), 1);
    CHECK_NOTICE("skip 2: a single word");
    CHECK_NOTICE("skip 4: the column is empty");
    CHECK_STATUS(try_list(repeat(text, "x,http://a.example/x,y\n", 1, ""), 0, "url"),
                 BLOOMLINE_ERROR_INPUT);
    CHECK_NOTICE("error 6: more fields");
}

TEST(a_row_that_starts_like_a_comment_is_not_left_out_in_silence) {
    const bloomline_blocklist *list =
        compile_column("host", "note,host\nx,a.example\n! urgent,b.example\n");
    CHECK_EQUAL(entry_count(list), 1);
    CHECK_NOTICE("are read as comments");
    compile_column("host", "note,host\nx,a.example\n# the end, at last\n");
    CHECK(!strstr(notices, "comments"));
}

TEST(an_open_quote_never_swallows_rows_unnoticed) {
    const char *start = "url,note\na.example,x\nb.example,\"open\n";
    CHECK_STATUS(try_list(repeat(start, "c.example,x\n", 3, ""), 0, "url"), BLOOMLINE_ERROR_INPUT);
    CHECK_NOTICE("error 3: a quote");
    CHECK_STATUS(try_list(repeat(start, "c.example,\"x\"\n", 3, ""), 0, "url"),
                 BLOOMLINE_ERROR_INPUT);
    CHECK_NOTICE("error 3: a quote");
    CHECK_STATUS(try_list(repeat(start, "c.example,x\n", 100000, ""), 0, "url"),
                 BLOOMLINE_ERROR_LIMIT);
}

TEST(json_lines_may_end_in_metadata) {
    const char *feed = "{\"cidr\":\"192.0.2.0\\/24\",\"id\":123456789012345678901234567890}\r\n\n"
                       "{\"CIDR\":[\"2001:db8::/32\",\"b\\u00fccher.example\"]}\n"
                       "{\"type\":\"metadata\",\"records\":2}\n";
    const bloomline_blocklist *list = compile_column("cidr", feed);
    CHECK_NOTICE("warning 4: ");
    CHECK_EQUAL(entry_count(list), 3);
    CHECK_VERDICT(list, "192.0.2.9", "192.0.2.0/24");
    CHECK_VERDICT(list, "xn--bcher-kva.example", "xn--bcher-kva.example");
    CHECK_OK(try_list(feed, BLOOMLINE_LIST_STRICT, "cidr"));
}

TEST(faulty_json_lines_are_skipped_with_their_line) {
    const char *start = "{\"x\":1}\n{\"ip\":5}\n{\"ip\":\"192.0.2.1\"}\n{\"ip\":\"192.0\n";
    CHECK_EQUAL(entry_count(compile_column("ip", repeat(start, "{\"a\":", 100000, ""))), 1);
    CHECK_TEXT(notices, "skip 1: the object lacks the column\nskip 2: the column is not a string\n"
                        "skip 4: not one whole JSON object\nskip 5: not one whole JSON object\n"
                        "warning 0: most of the list was skipped\n");
}
