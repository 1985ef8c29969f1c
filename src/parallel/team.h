/* The only code that knows OpenMP. */
#ifndef BLM_TEAM_H
#define BLM_TEAM_H

#include <stddef.h>

enum { BLM_MAX_THREADS = 64 };

/* How many threads to ask for, given the caller's wish (0: all) and the size of the batch. */
unsigned blm_team_size(unsigned wanted, size_t keys);

/* `members` may be fewer than were asked for. */
typedef void blm_team_job(void *context, unsigned member, unsigned members);

void blm_team_run(unsigned threads, blm_team_job *job, void *context);

/* Waits for the rest of the team. */
void blm_team_barrier(unsigned members);

#endif
