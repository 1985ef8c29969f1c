#include "scan/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/report.h"

static atomic_int stop_number;
static atomic_bool hung_up;
static atomic_int thread_to_interrupt;
static int stop_event = -1;

static void on_stop(int number) {
    static const struct itimerval ticks = {{0, 100000}, {0, 100000}};
    const int saved = errno;
    stop_number = number;
    eventfd_write(stop_event, 1);
    setitimer(ITIMER_REAL, &ticks, NULL);
    errno = saved;
}

static void on_hangup(int number) {
    (void)number;
    hung_up = true;
}

/* The kernel gives a tick to any thread. */
static void on_tick(int number) {
    const int saved = errno, thread = thread_to_interrupt;
    if (thread && thread != gettid()) tgkill(getpid(), thread, number);
    errno = saved;
}

static void handle(int number, void (*handler)(int), int flags, bool even_if_ignored) {
    struct sigaction before;
    sigaction(number, NULL, &before);
    if (before.sa_handler == SIG_IGN && !even_if_ignored) return;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

bool watch_signals(bool hangups, bool even_if_ignored) {
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_event < 0) {
        fail_status("signals", BLOOMLINE_ERROR_IO);
        return false;
    }
    handle(SIGALRM, on_tick, 0, true);
    handle(SIGINT, on_stop, 0, even_if_ignored);
    handle(SIGTERM, on_stop, 0, even_if_ignored);
    if (hangups) handle(SIGHUP, on_hangup, SA_RESTART, true);
    return true;
}

int stop_descriptor(void) {
    return stop_event;
}

int stop_signal(void) {
    return stop_number;
}

void interrupt_this_thread(void) {
    thread_to_interrupt = gettid();
}

bool hangup_is_pending(void) {
    return hung_up;
}

bool take_hangup(void) {
    return hung_up && atomic_exchange(&hung_up, false);
}
