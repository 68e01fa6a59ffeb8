// SPDX-License-Identifier: GPL-2.0
/* A probe. All ranks walk its way, and each node's own rank says what happens there. */
#include "kernel/model/scout.h"
#include "tools/ranks/cut.h"
#include "tools/ranks/order.h"

struct whereabouts {
	u64 latency;
	u32 node;		/* NO_INDEX at no port */
	u32 port;
	u32 reason;
	u32 has_packet;
};

struct asker {
	spx_row_visitor visit;
	void *data;
};

static void put_scout(GString *message, const struct spx_scout *scout)
{
	struct whereabouts where = {
		.latency = scout->latency,
		.node = scout->port ? scout->port->node->index : NO_INDEX,
		.port = scout->port ? scout->port->index : 0,
		.reason = scout->reason,
		.has_packet = !!scout->packet,
	};

	put_item(message, &where);
	if (scout->packet)
		cut_put_packet(message, scout->packet);
}

static void take_scout(struct reader *reader, struct spx_fabric *model, struct spx_scout *scout)
{
	const struct whereabouts *where = take_item(reader, struct whereabouts);
	const struct spx_node *node = spx_fabric_node(model, where->node);

	if (scout->packet)
		spx_packet_free(model, scout->packet);
	scout->latency = where->latency;
	scout->port = node ? spx_node_port(node, where->port) : NULL;
	scout->reason = where->reason;
	scout->packet = where->has_packet ? cut_take_packet(reader, model) : NULL;
}

void probe_follow(struct spx_scout *scout, const struct spx_node *node)
{
	u32 owner = slice_owner(slice_of(node->fabric), node->index);

	for_each_other_rank(rank)
		if (owner == world.rank)
			put_scout(world.out[rank], scout);
	world_trade();
	if (owner != world.rank)
		take_scout(&world.in[owner], node->fabric, scout);
}

static void keep_row(const struct spx_row *row, void *rows)
{
	g_array_append_vals(rows, row, 1);
}

static bool obey_probe(struct order *order)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct spx_row));
	const struct slice *slice = slice_named(order->fabric);
	const struct asker *asker = order->asker;

	if (!local_telemetry(order, probe, take_item(&order->args, struct spx_target), keep_row,
			     rows))
		return false;
	put_bytes(world.out[0], rows->data, rows->len * sizeof(struct spx_row));
	world_trade();
	for (u32 i = 0; asker && i < rows->len; i++) {
		u64 node = g_array_index(rows, struct spx_row, i).field[SPX_STEP_NODE];
		const struct spx_row *owners = (void *)world.in[slice_owner(slice, node)].next;

		asker->visit(&owners[i], asker->data);
	}
	return true;
}

static bool probe(struct backend *be, const char *fabric, const struct spx_target *target,
		  spx_row_visitor visit, void *data, GError **error)
{
	struct asker asker = { visit, data };

	put_item(order_begin(obey_probe, fabric), target);
	return order_join(&asker, error);
}

void probe_install(struct telemetry_ops *telemetry)
{
	telemetry->probe = probe;
}
