#include "common/report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "support/text.h"

static atomic_bool progress_is_shown;

/* The C1 controls drive terminals as the ASCII ones do, both as the characters U+0080 to U+009F and
 * as bytes that are part of no character. */
static bool is_control(const uint8_t *character, size_t size) {
    const uint8_t code = character[size == 2 && character[0] == 0xC2];
    return code < ' ' || (code >= 0x7F && code <= 0x9F);
}

void write_escaped(FILE *to, const char *text, size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    size_t plain = 0;
    for (size_t i = 0, used; i < size; i += used) {
        used = bytes[i] < 0x80 ? 1 : blm_max(blm_utf8_size(bytes + i, size - i), 1);
        if (!is_control(bytes + i, used)) continue;
        fwrite(text + plain, 1, i - plain, to);
        for (plain = i; plain < i + used; plain++) fprintf(to, "\\x%02x", bytes[plain]);
    }
    fwrite(text + plain, 1, size - plain, to);
}

__attribute__((format(printf, 2, 0))) static void report(const char *prefix, const char *format,
                                                         va_list arguments) {
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    flockfile(stderr);
    progress_clear();
    fputs(prefix, stderr);
    write_escaped(stderr, message, strlen(message));
    fputc('\n', stderr);
    funlockfile(stderr);
}

int fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("bloomline: ", format, arguments);
    va_end(arguments);
    return EXIT_TROUBLE;
}

void warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("bloomline: warning: ", format, arguments);
    va_end(arguments);
}

const char *showable(const char *argument) {
    return strstr(argument, "://") ? "(a URL)" : argument;
}

int fail_status(const char *subject, bloomline_status status) {
    if (status == BLOOMLINE_ERROR_KERNEL) subject = "BLOOMLINE_KERNEL";
    return fail("%s: %s", subject,
                status == BLOOMLINE_ERROR_IO ? strerror(errno) : bloomline_status_text(status));
}

void progress_show(uint64_t done, const char *things, double share) {
    enum { FIRST_AFTER_MS = 1000, EVERY_MS = 200 };
    static uint64_t due;
    const uint64_t now = milliseconds_now();
    if (!due) due = isatty(STDERR_FILENO) ? now + FIRST_AFTER_MS : UINT64_MAX;
    if (now < due) return;
    due = now + EVERY_MS;
    progress_is_shown = true;
    fprintf(stderr, "\r\033[K%llu %s", (unsigned long long)done, things);
    if (share >= 0) fprintf(stderr, " (%.0f%%)", 100 * share);
}

void progress_clear(void) {
    if (atomic_exchange(&progress_is_shown, false)) fputs("\r\033[K", stderr);
}
