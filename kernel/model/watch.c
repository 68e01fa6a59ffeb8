// SPDX-License-Identifier: GPL-2.0
/*
 * Watches, and their samples. A sample is taken between two of the engine's steps,
 * on which no result depends. It needs no event, and so disturbs no order of events.
 */
#include "kernel/model/watch.h"

static bool is_busy(const struct spx_fabric *fabric)
{
	return fabric->pool.in_use || fabric->jobs_running;
}

void spx_observer_init(struct spx_observer *observer)
{
	spx_list_init(&observer->watches);
	spx_events_init(&observer->log);
}

void spx_watch_push(struct spx_watch *watch, const struct spx_watched *watched,
		    const struct spx_row *row)
{
	struct spx_row *slot = &watch->rows[watch->end % SPX_WATCH_ROWS];

	if (watch->end - watch->first == SPX_WATCH_ROWS) {
		watch->lost++;
		return;
	}
	*slot = *row;
	slot->field[SPX_ROW_TARGET] = watched - watch->targets;
	watch->end++;
}

const struct spx_row *spx_watch_peek(const struct spx_watch *watch)
{
	return watch->first == watch->end ? NULL : &watch->rows[watch->first % SPX_WATCH_ROWS];
}

void spx_watch_pop(struct spx_watch *watch)
{
	watch->first++;
}

u64 spx_watch_lost(const struct spx_watch *watch)
{
	return watch->lost;
}

static struct spx_node *node_of(const struct spx_fabric *fabric, u64 index)
{
	return index < fabric->node_count ? fabric->nodes[index] : NULL;
}

static struct spx_port *port_of(const struct spx_fabric *fabric, const struct spx_target *target)
{
	struct spx_node *node = node_of(fabric, target->field[SPX_TARGET_NODE]);
	u64 index = target->field[SPX_TARGET_PORT];

	return node && index < node->port_count ? &node->ports[index] : NULL;
}

/* A traffic class has the counters of the priorities that it carries. */
static void read_queue(const struct spx_port *port, struct spx_watched *watched, u64 *row)
{
	u64 class = watched->target.field[SPX_TARGET_CLASS], cells = 0;

	for (unsigned int i = 0; i < SPX_CLASSES; i++) {
		if (!class || class == i + 1)
			cells += spx_class_read(port, i)->queue_cells;
		if (class && class != port->qos->class_of[i] + 1U)
			continue;
		row[SPX_QUEUE_TX_BYTES] += spx_class_read(port, i)->tx_bytes;
		row[SPX_QUEUE_RX_BYTES] += spx_class_read(port, i)->rx_bytes;
		row[SPX_QUEUE_MARKS] += port->extra->class_counters[i][SPX_CLASS_MARKS];
		row[SPX_QUEUE_DROPS] += port->extra->class_counters[i][SPX_CLASS_DROPS];
		row[SPX_QUEUE_PAUSED] |= port->paused >> i & 1;
		row[SPX_QUEUE_PAUSING] |= port->pausing >> i & 1;
	}
	row[SPX_QUEUE_BYTES] = cells * SPX_CELL;

	for (unsigned int i = 0; i < SPX_ROW_COUNTS; i++) {
		u64 total = row[SPX_ROW_FIRST + i];

		row[SPX_ROW_FIRST + i] -= spx_min(total, watched->counts[i]);
		watched->counts[i] = total;
	}
}

static void read_peer(const struct spx_peer *peer, u64 *row)
{
	const struct spx_node *node = &peer->nic->node;

	for (unsigned int plane = 0; plane < node->port_count; plane++) {
		const struct spx_path *path = &peer->paths[plane];
		u64 speed = node->ports[plane].params[SPX_PARAM_SPEED];

		if (!(peer->planes & BIT(plane)))
			continue;
		row[SPX_TRAFFIC_RATE] += path->cc->rate * speed / SPX_LINE_RATE;
		row[SPX_TRAFFIC_WINDOW] += path->cc->window;
		row[SPX_TRAFFIC_RTT] = spx_max(row[SPX_TRAFFIC_RTT], path->rtt);
	}
}

static void read_flow(struct spx_node *host, struct spx_watched *watched, u64 *row)
{
	struct spx_list *peers = &spx_nic_of(host)->all_peers;

	memcpy(&row[SPX_ROW_FIRST], watched->counts, sizeof(watched->counts));
	memset(watched->counts, 0, sizeof(watched->counts));
	for (struct spx_list *link = peers->next; link != peers; link = link->next) {
		const struct spx_peer *peer = container_of(link, struct spx_peer, all);

		if (peer->connected && (u32)peer->av.dst.low == watched->dst)
			read_peer(peer, row);
	}
}

static void take_samples(struct spx_watch *watch)
{
	for (struct spx_watched *watched = watch->targets; watched < watch->targets + watch->count;
	     watched++) {
		struct spx_node *node = node_of(watch->fabric,
						watched->target.field[SPX_TARGET_NODE]);
		struct spx_port *port = port_of(watch->fabric, &watched->target);
		struct spx_row row = { .field[SPX_ROW_TIME] = watch->due };
		u64 kind = watched->target.field[SPX_TARGET_KIND];

		if (kind == SPX_TARGET_QUEUE && port)
			read_queue(port, watched, row.field);
		else if (kind == SPX_TARGET_FLOW && node && node->kind == SPX_NODE_HOST)
			read_flow(node, watched, row.field);
		else
			continue;
		spx_watch_push(watch, watched, &row);
	}
}

/* A watch sleeps from the first sample that finds the fabric idle. */
unsigned int spx_observer_step(struct spx_fabric *fabric)
{
	struct spx_observer *observer = &fabric->observer;
	u64 now = fabric->wheel.now;
	unsigned int work = 0;

	if (observer->changed && is_busy(fabric))
		spx_recent_restart(fabric);
	observer->attentive = observer->changed;
	observer->sampling = false;

	spx_for_each_watch(watch, observer) {
		if (!watch->interval)
			continue;
		if (watch->running && !spx_before(now, watch->due)) {
			take_samples(watch);
			watch->running = false;
			work += watch->count;
		}
		if (!watch->running && is_busy(fabric)) {
			watch->running = true;
			watch->due = now + watch->interval;
		}
		if (watch->running &&
		    (!observer->sampling || spx_before(watch->due, observer->sample_at)))
			observer->sample_at = watch->due;
		observer->sampling |= watch->running;
		observer->attentive = true;
	}
	return work;
}

/* Follows a change of the list of watches. */
static void review(struct spx_fabric *fabric)
{
	struct spx_observer *observer = &fabric->observer;
	bool was_tracing = observer->tracing;

	observer->tracing = false;
	spx_for_each_watch(watch, observer)
		observer->tracing |= watch->traces;
	for (u32 i = 0; observer->tracing != was_tracing && i < fabric->node_count; i++)
		for (unsigned int port = 0; port < fabric->nodes[i]->port_count; port++)
			spx_port_review(&fabric->nodes[i]->ports[port]);
	spx_observer_step(fabric);
}

int spx_target_check_hosts(const struct spx_fabric *fabric, const struct spx_target *target,
			   const char **why)
{
	const struct spx_node *src = node_of(fabric, target->field[SPX_TARGET_NODE]);
	const struct spx_node *dst = node_of(fabric, target->field[SPX_TARGET_PEER]);

	if (src && dst && src != dst && src->kind == SPX_NODE_HOST && dst->kind == SPX_NODE_HOST)
		return 0;
	return spx_refuse(why, -EINVAL, "packets go from one host to another; name two");
}

static int aim(struct spx_watch *watch, struct spx_watched *watched, u64 interval, const char **why)
{
	const u64 *field = watched->target.field;
	struct spx_fabric *fabric = watch->fabric;
	struct spx_row row = {};

	if (field[SPX_TARGET_KIND] > SPX_TARGET_PACKETS)
		return spx_refuse(why, -EINVAL, "a watch takes queues, flows and packets");
	if (field[SPX_TARGET_KIND] != SPX_TARGET_PACKETS) {
		if (interval < SPX_MIN_INTERVAL || interval > SPX_MAX_TIME)
			return spx_refuse(why, -ERANGE, "samples are 1 us to a day apart");
		watch->interval = interval;
	}

	if (field[SPX_TARGET_KIND] == SPX_TARGET_QUEUE) {
		if (!port_of(fabric, &watched->target) || field[SPX_TARGET_CLASS] > SPX_CLASSES)
			return spx_refuse(why, -ENOENT, "there is no such port or class");
		read_queue(port_of(fabric, &watched->target), watched, row.field);
		return 0;
	}
	if (spx_target_check_hosts(fabric, &watched->target, why))
		return -EINVAL;
	watched->src = spx_host_address(fabric->nodes[field[SPX_TARGET_NODE]]);
	watched->dst = spx_host_address(fabric->nodes[field[SPX_TARGET_PEER]]);
	watch->traces = true;
	return 0;
}

int spx_watch_add(struct spx_fabric *fabric, const struct spx_target *targets, u32 count,
		  u64 interval, struct spx_watch **added, const char **why)
{
	struct spx_watch *watch;
	int err = 0;

	if (!count || count > SPX_MAX_TARGETS)
		return spx_refuse(why, -E2BIG,
				  "a sample takes 1 to 512 ports or flows; name fewer");
	if (fabric->observer.watch_count == SPX_MAX_WATCHES)
		return spx_refuse(why, -ENOSPC,
				  "a fabric has at most 16 samples and traces; end one");
	watch = fabric->ops->alloc(sizeof(*watch) + count * sizeof(watch->targets[0]));
	if (!watch)
		return spx_no_memory(why);

	watch->fabric = fabric;
	watch->count = count;
	for (u32 i = 0; !err && i < count; i++) {
		watch->targets[i].target = targets[i];
		err = aim(watch, &watch->targets[i], interval, why);
	}
	if (!err)
		watch->rows = fabric->ops->alloc(SPX_WATCH_ROWS * sizeof(*watch->rows));
	if (!watch->rows) {
		fabric->ops->free(watch);
		return err ?: spx_no_memory(why);
	}

	fabric->observer.watch_count++;
	spx_list_append(&fabric->observer.watches, &watch->link);
	review(fabric);
	*added = watch;
	return 0;
}

void spx_watch_end(struct spx_watch *watch)
{
	if (watch->running)
		take_samples(watch);
	watch->running = false;
	spx_list_remove(&watch->link);
	review(watch->fabric);
}

void spx_watch_remove(struct spx_watch *watch)
{
	struct spx_fabric *fabric = watch->fabric;

	spx_watch_end(watch);
	fabric->observer.watch_count--;
	fabric->ops->free(watch->rows);
	fabric->ops->free(watch);
}
