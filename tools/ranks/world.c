// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/ranks/openmpi.h"
#include "tools/ranks/world.h"

/* MPI counts with an int. A message ends at the first piece that is shorter. */
#define PIECE		(1 << 30)
#define TAG		0
#define SPIN_US		50
#define LONGEST_NAP_US	2000

struct world world = { .size = 1 };

static struct openmpi mpi;
static GString **received;
static GPtrArray *sends;

/*
 * MPI's own waits spin, on a core that another rank may need. These naps add at most a
 * sixteenth to the wait.
 */
static void idle(gint64 since)
{
	gint64 waited = g_get_monotonic_time() - since;

	if (waited > SPIN_US)
		g_usleep(MIN(waited / 16, LONGEST_NAP_US));
}

static void complete(void *request)
{
	gint64 since = g_get_monotonic_time();
	struct mpi_status status;
	int done;

	while (mpi.test(&request, &done, &status), !done)
		idle(since);
}

static void start_sending(u32 rank, const GString *message)
{
	for (size_t sent = 0; sent <= message->len; sent += PIECE) {
		void *request;

		mpi.isend(message->str + sent, MIN(message->len - sent, PIECE), mpi.byte, rank, TAG,
			  mpi.comm_world, &request);
		g_ptr_array_add(sends, request);
	}
}

static int await_piece(u32 rank)
{
	gint64 since = g_get_monotonic_time();
	struct mpi_status status;
	int found, size;

	while (mpi.iprobe(rank, TAG, mpi.comm_world, &found, &status), !found)
		idle(since);
	mpi.get_count(&status, mpi.byte, &size);
	return size;
}

static void receive(u32 rank, GString *message)
{
	void *request;
	int size;

	g_string_truncate(message, 0);
	do {
		size = await_piece(rank);
		g_string_set_size(message, message->len + size);
		mpi.irecv(message->str + message->len - size, size, mpi.byte, rank, TAG,
			  mpi.comm_world, &request);
		complete(request);
	} while (size == PIECE);
}

void world_trade(void)
{
	GString *own = world.out[world.rank];

	for_each_other_rank(rank)
		start_sending(rank, world.out[rank]);
	for_each_other_rank(rank)
		receive(rank, received[rank]);
	while (sends->len)
		complete(g_ptr_array_remove_index(sends, sends->len - 1));

	world.out[world.rank] = received[world.rank];
	received[world.rank] = own;
	for (u32 rank = 0; rank < world.size; rank++) {
		const GString *message = received[rank];

		world.in[rank] = (struct reader){ message->str, message->str + message->len };
		g_string_truncate(world.out[rank], 0);
	}
}

/* Ranks on other machines may have found another spx. */
static bool check_same_program(GError **error)
{
	g_autoptr(GMappedFile) self = g_mapped_file_new("/proc/self/exe", false, NULL);
	u64 sum = self ? crc32_z(0, (u8 *)g_mapped_file_get_contents(self),
				 g_mapped_file_get_length(self)) : 0;

	for_each_other_rank(rank)
		put_number(world.out[rank], sum);
	world_trade();
	for_each_other_rank(rank)
		if (take_number(&world.in[rank]) != sum)
			return fail(error,
				    "ranks %u and %u run different builds of spx; give them the same",
				    world.rank, rank);
	return true;
}

static bool counts_several(const char *variable)
{
	return strtoul(getenv(variable) ?: "0", NULL, 10) > 1;
}

bool world_join(GError **error)
{
	int rank, size;

	if (!counts_several("OMPI_COMM_WORLD_SIZE"))
		return !counts_several("PMI_SIZE") ||
		       fail(error, "another MPI has started these ranks; use Open MPI's mpirun, "
				   "or unset PMI_SIZE to run each alone");
	if (!openmpi_load(&mpi, error))
		return false;

	mpi.init(NULL, NULL);
	mpi.comm_rank(mpi.comm_world, &rank);
	mpi.comm_size(mpi.comm_world, &size);
	world = (struct world){ rank, size, g_new0(GString *, size), g_new(struct reader, size) };
	received = g_new0(GString *, size);
	g_assert(world.rank < world.size);
	for (u32 i = 0; i < world.size; i++) {
		world.out[i] = g_string_new(NULL);
		received[i] = g_string_new(NULL);
	}
	sends = g_ptr_array_new();
	return check_same_program(error);
}

void world_give_up(const char *why)
{
	fprintf(stderr, "spx: rank %u: %s\n", world.rank, why);
	exit(EXIT_FAILURE);
}

void world_leave(void)
{
	if (!sends)
		return;
	mpi.finalize();
	for (u32 rank = 0; rank < world.size; rank++) {
		g_string_free(world.out[rank], true);
		g_string_free(received[rank], true);
	}
	g_free(world.out);
	g_free(world.in);
	g_free(received);
	g_clear_pointer(&sends, g_ptr_array_unref);
}
