// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>

#include "tools/lib/base/room.h"
#include "tools/ranks/order.h"
#include "tools/ranks/ranks.h"

static struct backend_ops ops;
static struct telemetry_ops telemetry;

static void leave(void)
{
	local_ops->free(local);
	world_leave();
}

static void free_backend(struct backend *be)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	ops.fabric_list(be, names, NULL);
	for (u32 i = 0; i < names->len; i++)
		ops.fabric_del(be, names->pdata[i], NULL);
	orders_dismiss();
	leave();
}

/* What is not replaced only reads what all copies have alike, or is not the model's business. */
static void install(void)
{
	ops = *local_ops;
	telemetry = *local_ops->telemetry;
	ops.free = free_backend;
	ops.telemetry = &telemetry;
	changes_install(&ops);
	runs_install(&ops);
	counters_install(&ops, &telemetry);
	probe_install(&telemetry);
	watches_install(&telemetry);
	taps_install(&ops);
	local->ops = &ops;
}

/* Rank 0 decides what an interrupt means. If it dies, mpirun kills the rest. */
G_NORETURN static void serve(void)
{
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	orders_serve();
	leave();
	exit(EXIT_SUCCESS);
}

/* That is how mpirun passes on Ctrl-C. It kills a second later. */
static void interrupt(int number)
{
	raise(SIGINT);
}

struct backend *ranks_backend_new(GError **error)
{
	if (!world_join(error))
		return NULL;
	if (world.size == 1)
		return sim_backend_new();
	room_share(strtoul(getenv("OMPI_COMM_WORLD_LOCAL_SIZE") ?: "1", NULL, 10), world.size);
	local = sim_backend_new();
	local_ops = local->ops;
	if (world.rank)
		serve();
	signal(SIGTERM, interrupt);
	install();
	return local;
}
