#include "guard/service.h"

#include <stddef.h>
#include <unistd.h>

#include "guard/control/protocol.h"
#include "support/bytes.h"

void tell_service_manager(const char *news) {
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address;
    if (!path || !socket_address(&address, path)) return;
    if (*path == '@') address.sun_path[0] = 0; /* the abstract namespace */
    const int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (manager < 0) return;
    sendto(manager, news, strlen(news), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(manager);
}

uint64_t watchdog_interval(uint64_t longest) {
    enum { CHANCES = 4 };
    const char *text = getenv("WATCHDOG_USEC");
    uint64_t limit;
    if (!text || parse_integer(text, &limit)) return longest;
    return blm_min(limit / 1000 / CHANCES + 1, longest);
}
