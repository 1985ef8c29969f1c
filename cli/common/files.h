/* The files that a command is given: standard descriptors, same-file guards, locks and outputs.
 * common/stored.h opens and saves filters and blocklists. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include <stdio.h>

#include "common/options.h"
#include "text/source.h"

/* Keeps our own files from taking the number of a closed standard descriptor. Reading or writing
 * that descriptor still fails. */
bool hold_standard_descriptors(void);

/* Whether the path, which may be NULL, is "-". */
bool is_standard(const char *path);

/* The path, or "standard input" for "-". */
const char *input_name(const char *path);

/* "-" is standard input. Returns NULL after reporting a failure. */
struct blm_source *open_input(const char *path);

/* The operands, or "-" if there are none. */
struct operands inputs_or_standard(struct operands inputs);

/* Whether writing `output` would destroy the regular file `input`, under any name. Either may be
 * "-", for standard output and standard input, or NULL. */
bool overwrites(const char *output, const char *input);

/* The same for several inputs; none means standard input. Gives the first such input, or NULL. */
const char *overwritten_input(const char *output, struct operands inputs);

/* Whether two outputs, either of which may be "-" or NULL, are one file. */
bool is_same_output(const char *one, const char *other);

/* Makes the commands that replace one file take turns. Waits for the lock, which lasts until the
 * file is replaced or the process ends. A path that is not a regular file has nothing to lock.
 * Returns false after reporting a failure. */
bool lock_file(const char *path);

/* Locks the folder of a file that may not exist, so that only one command makes it. Returns a
 * descriptor whose closing unlocks it, or -1 if the folder cannot be locked. */
int lock_folder_of(const char *path);

/* Opens a stream with fopen's mode "w" or "a". "-" gives standard output a stream of its own.
 * Returns NULL after reporting a failure. */
FILE *open_output(const char *path, const char *mode);

#endif
