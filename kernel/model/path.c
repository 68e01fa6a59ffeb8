// SPDX-License-Identifier: GPL-2.0
/* A path's allowance: pacing at its rate, and its window. */
#include "kernel/model/qp.h"

/* A slow path looks up this often, since its rate may have risen. */
#define LONGEST_SLEEP		(50 * SPX_US)
/* Each probe covers part of a window, so a window holds a few packets at least. */
#define MIN_WINDOW		32768
#define MIN_PROBE_BYTES		(MIN_WINDOW / 2)
#define PROBES_PER_WINDOW	5
/* Bytes between probes, without a window */
#define PROBE_BYTES		262144
/* A trickle is probed too, after this many probe time-outs. */
#define PROBE_PERIOD		4
#define RETRY_ALLOCATION	(10 * SPX_US)

void spx_path_restart(struct spx_path *path)
{
	struct spx_node *node = &path->peer->nic->node;
	const struct spx_cc_algorithm *cc = path->peer->cc;
	struct spx_cc_env env;

	path->base_rtt = node->fabric->long_haul;
	path->probes = 0;
	env = spx_path_env(path);
	spx_timer_stop(spx_wheel_of(node), &path->pace_timer);
	spx_timer_stop(spx_wheel_of(node), &path->probe_timer);
	path->failed = false;
	path->excused = false;
	path->misses = 0;
	path->rtt = 0;
	path->paced_from = env.now;
	path->paced_time = 0;
	path->probed = path->sent;
	path->cleared = path->sent;
	path->probed_at = env.now - SPX_MAX_TIME;
	path->own_cc = (struct spx_cc){ .rate = SPX_LINE_RATE };
	if (cc->init)
		cc->init(&path->own_cc, &env);
}

static inline void enlist(struct spx_path *path, struct spx_port *port)
{
	path->class = spx_path_class(path);
	spx_list_append(&path->peer->nic->planes[path->plane].ready[path->class], &path->ready);
	port->backlog |= BIT(path->class);
}

void spx_path_wake(struct spx_path *path, u64 delay)
{
	struct spx_port *port = spx_path_port(path);

	if (spx_listed(&path->ready) && path->class == spx_path_class(path))
		return;
	spx_list_remove(&path->ready);
	enlist(path, port);
	spx_port_wake_at(spx_wheel_of(port->node), port, spx_now(port->node) + delay);
}

void spx_path_pace_expired(struct spx_timer *timer)
{
	struct spx_path *path = container_of(timer, struct spx_path, pace_timer);
	struct spx_port *port = spx_path_port(path);

	if (spx_listed(&path->ready))
		return;
	if (spx_port_clear(port, spx_path_class(path), spx_now(port->node))) {
		spx_path_transmit(path, port);
		spx_port_wake(spx_wheel_of(port->node), port);
	} else {
		spx_path_wake(path, 0);
	}
}

static inline void tell_cc(struct spx_path *path, u32 bytes)
{
	const struct spx_cc_algorithm *cc = path->peer->cc;

	if (cc->sent) {
		struct spx_cc_env env = spx_path_env(path);

		cc->sent(path->cc, &env, bytes);
	}
}

static inline u64 pacing_gap(const struct spx_path *path)
{
	if (likely(path->cc->rate == SPX_LINE_RATE))
		return path->paced_time;
	return (u64)path->paced_time * SPX_LINE_RATE / path->cc->rate;
}

/* Sleeps until the rate allows the next packet, unless it does by @time. */
static inline bool paced(struct spx_path *path, struct spx_wheel *wheel, u64 time)
{
	u64 gap = pacing_gap(path), waited = wheel->now - path->paced_from;

	if (likely(time - path->paced_from >= gap))
		return false;
	spx_timer_start(wheel, &path->pace_timer,
			wheel->now + spx_min(gap - waited, LONGEST_SLEEP));
	return true;
}

static inline u32 window_of(const struct spx_path *path)
{
	return path->cc->window ? spx_max(path->cc->window, MIN_WINDOW) : 0;
}

/* Whatever stops the path here also wakes it again. */
static inline bool has_allowance(struct spx_path *path, struct spx_wheel *wheel)
{
	struct spx_peer *peer = path->peer;
	u32 window = window_of(path);

	if (!(peer->planes & BIT(path->plane)) || spx_list_empty(&peer->qps))
		return false;
	if (unlikely(peer->nic->plb == SPX_PLB_ROUND_ROBIN) && peer->turn != path->plane)
		return false;
	if (window && unlikely(path->sent - path->cleared >= window) && !path->excused) {
		if (!spx_timer_pending(&path->probe_timer))
			spx_probe_send(path);
		return false;
	}
	if (path->cc->rate != SPX_LINE_RATE)
		tell_cc(path, 0);
	return !paced(path, wheel, wheel->now);
}

static inline struct spx_packet *next_packet(struct spx_path *path, struct spx_wheel *wheel)
{
	struct spx_peer *peer = path->peer;
	struct spx_fabric *fabric = peer->nic->node.fabric;

	while (!spx_list_empty(&peer->qps)) {
		struct spx_qp *qp = container_of(peer->qps.next, struct spx_qp, ready);
		struct spx_packet *packet;

		packet = spx_pool_take(fabric, SPX_PACKET_REQUEST, qp->flags & SPX_PKT_BUILTIN);
		if (unlikely(!packet)) {
			spx_timer_start(wheel, &path->pace_timer, wheel->now + RETRY_ALLOCATION);
			break;
		}
		packet->plane = path->plane;
		peer->nic->last_peer = peer;
		peer->nic->last_sender = qp;
		spx_list_remove(&qp->ready);
		if (spx_qp_transmit(qp, packet))
			return packet;
		spx_pool_return(&fabric->pool, packet);
	}
	return NULL;
}

/* Time lost in waiting for the port, up to a packet's gap, is made good. */
static inline void spend(struct spx_path *path, u64 now, u64 wire_time, u32 bytes)
{
	u64 gap = pacing_gap(path), late = now - path->paced_from - gap;

	path->paced_from = now - spx_min(late, gap);
	path->paced_time = wire_time;
	path->sent += bytes;
	path->excused = false;
	path->peer->sent_at = now;
	tell_cc(path, bytes);
}

static inline bool probe_due(const struct spx_path *path, u64 now)
{
	u64 period = PROBE_PERIOD * path->peer->nic->node.params[SPX_PARAM_PROBE_TIMEOUT];
	u32 window = path->cc->window;
	u32 bytes = window ? spx_max(window / PROBES_PER_WINDOW, MIN_PROBE_BYTES) : PROBE_BYTES;

	return path->sent - path->probed >= bytes || now - path->probed_at >= period;
}

bool spx_path_transmit(struct spx_path *path, struct spx_port *port)
{
	struct spx_wheel *wheel = spx_wheel_of(port->node);
	struct spx_peer *peer = path->peer;
	struct spx_packet *packet;

	if (!has_allowance(path, wheel))
		return false;
	packet = next_packet(path, wheel);
	if (!packet)
		return false;
	spend(path, wheel->now, spx_port_wire_time(port, packet->length),
	      packet->length + SPX_FRAME_GAP);
	packet->class = spx_port_classify(port, packet->tos);
	spx_nic_put(wheel, port, packet);
	if (peer->probed && unlikely(probe_due(path, wheel->now)))
		spx_probe_send(path);

	if (port->node->port_count > 1) {
		peer->turn = spx_plane_after(peer->nic, path->plane);
		if (unlikely(peer->nic->plb == SPX_PLB_ROUND_ROBIN))
			spx_peer_wake(peer);
	}
	if (!spx_list_empty(&peer->qps) && !spx_listed(&path->ready) &&
	    !paced(path, wheel, port->free_at))
		enlist(path, port);
	return true;
}
