#include "stories.h"

#include <string.h>

struct bytes letters(size_t count) {
    const struct bytes all = filler(count);
    memset((uint8_t *)all.data, 'x', count);
    return all;
}

struct bytes post(const char *framing) {
    return JOIN(text("POST /form HTTP/1.1\r\nHost: good.example\r\n"), text(framing));
}

struct story story(size_t index) {
    const struct bytes request = text("GET /x HTTP/1.1\r\nAccept: */*\r\nHost: bad.example\r\n");
    const struct bytes record = tls_record(hello_message("bad.example", 1700));
    const struct bytes hello = slice(record, 0, record.size - 7);
    const struct bytes question = sized(2, dns_query("bad.example"));
    const struct bytes answer = JOIN(patched(dns_query("good.example"), 2, hex("8180 0001 0001")),
                                     hex("c00c 0001 0001 0000003c 0004 cb007109"));
    const struct bytes end = text("\r\n"), hello_end = slice(record, hello.size, record.size);
    const struct bytes proxy_line = text("PROXY TCP4 192.0.2.1 192.0.2.2 1 80\r\n");
    const struct bytes proxy_block =
        JOIN(hex("0d0a0d0a000d0a515549540a 21 11"), sized(2, filler(40)));
    const struct story stories[STORIES] = {
        {"a request", 80, request, end},
        [LISTED_PATH] = {"a listed path", 80,
                         JOIN(text("GET /bad/"), letters(3000),
                              text(" HTTP/1.1\r\nHost: files.example\r\n")),
                         end},
        {"after a body", 80, JOIN(post("Content-Length: 2000\r\n\r\n"), letters(2000), request),
         end},
        {"after a stray line end", 80, JOIN(post("Content-Length: 1\r\n\r\nx\r\n"), request), end},
        [AFTER_CHUNKS] = {"after chunks", 80,
                          JOIN(
                              post("Transfer-Encoding: gzip, Chunked\r\n\r\n1;a=b\r\nx\r\n3E8\r\n"),
                              letters(1000), text("\r\n0\r\nTrailer: 1\r\n\r\n"), request),
                          end},
        {"after a long cookie", 80,
         JOIN(post("Cookie: "), letters(2000), text("\r\n\r\n"), request), end},
        [CLIENT_HELLO] = {"a ClientHello", 443, hello, hello_end},
        {"through a proxy", 3128, JOIN(text("CONNECT good.example:443 HTTP/1.1\r\n\r\n"), hello),
         hello_end},
        {"a second question", 53,
         JOIN(sized(2, dns_query("good.example")), slice(question, 0, question.size - 4)),
         hex("0001 0001")},
        {"an answer", 53, sized(2, answer), NOTHING},
        {"a request after a PROXY line", 80, JOIN(proxy_line, request), end},
        {"a hello after a PROXY line", 443, JOIN(proxy_line, hello), hello_end},
        {"a hello after a PROXY block", 443, JOIN(proxy_block, hello), hello_end},
        {"an answer after a PROXY block", 53, JOIN(proxy_block, sized(2, answer)), NOTHING},
    };
    return stories[index];
}
