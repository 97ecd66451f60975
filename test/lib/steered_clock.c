/*
 * steered_clock.c
 *	  Preloaded into a test server, to move its wall clock from outside.
 *
 * The file named by STEERED_CLOCK holds one 64-bit number: microseconds to add
 * to the real time or, above FROZEN, the Unix time at which the clock stands.
 *
 * libfaketime shows signal handlers the real time, which upsets PostgreSQL's
 * timeouts, and rereading its file on each call is too slow for a soak.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define FROZEN INT64_C(1000000000000000)

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static const volatile int64_t *setting;

static void
attach(void)
{
	const char *path = getenv("STEERED_CLOCK");
	int			file = path ? open(path, O_RDONLY) : -1;

	setting = mmap(NULL, sizeof(*setting), PROT_READ, MAP_SHARED, file, 0);
	if (setting == MAP_FAILED)
		abort();
	close(file);
	real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
}

int
clock_gettime(clockid_t clock, struct timespec *now)
{
	int64_t us;
	int		result;

	if (real_clock_gettime == NULL)
		attach();
	result = real_clock_gettime(clock, now);
	if (clock != CLOCK_REALTIME)
		return result;

	us = *setting;
	if (us < FROZEN)
		us += now->tv_sec * INT64_C(1000000) + now->tv_nsec / 1000;
	*now = (struct timespec){us / 1000000, us % 1000000 * 1000};
	return result;
}

int
gettimeofday(struct timeval *restrict now, void *restrict zone)
{
	struct timespec precise;

	(void) zone;
	clock_gettime(CLOCK_REALTIME, &precise);
	*now = (struct timeval){precise.tv_sec, precise.tv_nsec / 1000};
	return 0;
}

time_t
time(time_t *now)
{
	struct timespec precise;

	clock_gettime(CLOCK_REALTIME, &precise);
	if (now != NULL)
		*now = precise.tv_sec;
	return precise.tv_sec;
}
