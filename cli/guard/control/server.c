#include "guard/control/server.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/report.h"
#include "guard/control/protocol.h"
#include "guard/control/requests.h"

/* Past this many, the oldest connection makes room. */
enum { MOST_CLIENTS = 256 };

struct client {
    int socket;
    size_t received;
    char request[LONGEST_REQUEST];
    char *answer; /* NULL until the request is whole */
    size_t answer_size, sent;
};

struct server {
    struct guard *guard;
    int listener;
    bool is_bound, is_running;
    pthread_t thread;
    size_t count;
    struct client *clients[MOST_CLIENTS]; /* the oldest first */
};

/* ---- Clients ---- */

static void dismiss(struct server *server, size_t index) {
    struct client *client = server->clients[index];
    close(client->socket);
    free(client->answer);
    free(client);
    server->count--;
    for (; index < server->count; index++) server->clients[index] = server->clients[index + 1];
}

/* The socket's mode says the same, but an owner can change that. */
static bool is_trusted(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

static void admit(struct server *server) {
    const int socket = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno == EMFILE && server->count) dismiss(server, 0);
        return;
    }
    struct client *client = is_trusted(socket) ? calloc(1, sizeof *client) : NULL;
    if (!client) {
        close(socket);
        return;
    }
    if (server->count == MOST_CLIENTS) dismiss(server, 0);
    client->socket = socket;
    server->clients[server->count++] = client;
}

/* These two return whether the connection is of further use. */

static bool send_answer(struct client *client) {
    const ssize_t size = send(client->socket, client->answer + client->sent,
                              client->answer_size - client->sent, MSG_NOSIGNAL);
    if (size < 0) return errno == EAGAIN;
    client->sent += (size_t)size;
    return client->sent < client->answer_size;
}

/* A request without its LF is never obeyed, since the start of an entry may be another entry. */
static bool receive_request(struct guard *guard, struct client *client) {
    char *line = client->request;
    const ssize_t size =
        read(client->socket, line + client->received, LONGEST_REQUEST - client->received);
    if (size <= 0) return size < 0 && errno == EAGAIN;
    client->received += (size_t)size;
    char *end = memchr(line, '\n', client->received);
    if (!end && client->received < LONGEST_REQUEST) return true;
    if (!end || memchr(line, 0, (size_t)(end - line))) end = line; /* which is no request */
    *end = 0;
    FILE *answer = open_memstream(&client->answer, &client->answer_size);
    if (!answer) return false;
    answer_request(guard, line, answer);
    return fclose(answer) == 0 && send_answer(client);
}

/* Runs until the listener is shut down. */
static void *serve(void *context) {
    struct server *server = context;
    for (;;) {
        struct pollfd waits[1 + MOST_CLIENTS] = {{server->listener, POLLIN, 0}};
        for (size_t i = 0; i < server->count; i++) {
            const struct client *client = server->clients[i];
            waits[1 + i] = (struct pollfd){client->socket, client->answer ? POLLOUT : POLLIN, 0};
        }
        poll(waits, 1 + server->count, end_old_rules(server->guard));
        if (waits[0].revents & POLLHUP) return NULL;
        for (size_t i = 0, at = 0, count = server->count; i < count; i++) {
            struct client *client = server->clients[at];
            if (!waits[1 + i].revents ||
                (client->answer ? send_answer(client) : receive_request(server->guard, client)))
                at++;
            else
                dismiss(server, at);
        }
        if (waits[0].revents) admit(server);
    }
}

/* ---- The socket ---- */

/* Removes the socket of a guard that was killed. Returns NULL, or why the path is taken. */
static const char *clear_path(const struct sockaddr_un *address) {
    struct stat facts;
    if (lstat(address->sun_path, &facts) != 0) return NULL;
    if (!S_ISSOCK(facts.st_mode)) return "it exists, and is not a socket";
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0) return strerror(errno);
    const int cause = connect(probe, (const struct sockaddr *)address, sizeof *address) ? errno : 0;
    close(probe);
    if (cause != ECONNREFUSED) return "another program is listening there";
    return unlink(address->sun_path) == 0 ? NULL : strerror(errno);
}

/* Linux gives the file the mode that the socket had before it was bound. */
static const char *listen_at(struct server *server, const char *path) {
    struct sockaddr_un address;
    server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (server->listener < 0 || !socket_address(&address, path)) return strerror(errno);
    const char *problem = clear_path(&address);
    if (problem) return problem;
    server->is_bound = fchmod(server->listener, S_IRUSR | S_IWUSR) == 0 &&
                       bind(server->listener, (struct sockaddr *)&address, sizeof address) == 0;
    return server->is_bound && listen(server->listener, SOMAXCONN) == 0 ? NULL : strerror(errno);
}

struct server *server_open(struct guard *guard) {
    const char *path = guard->settings->control_path;
    struct server *server = calloc(1, sizeof *server);
    if (server) server->guard = guard;
    const char *problem = server ? listen_at(server, path) : strerror(errno);
    if (!problem) return server;
    fail("%s: %s", path, problem);
    server_close(server);
    return NULL;
}

bool server_start(struct server *server) {
    const int cause = pthread_create(&server->thread, NULL, serve, server);
    server->is_running = !cause;
    return !cause || !fail("--control: %s", strerror(cause));
}

void server_close(struct server *server) {
    if (!server) return;
    if (server->is_bound) unlink(server->guard->settings->control_path);
    if (server->is_running) {
        shutdown(server->listener, SHUT_RDWR);
        pthread_join(server->thread, NULL);
    }
    while (server->count) dismiss(server, 0);
    if (server->listener >= 0) close(server->listener);
    free(server);
}
