// SPDX-License-Identifier: GPL-2.0
/*
 * RTT probes. One follows the data through its queues, and the answer hurries
 * back in a strict class. It tells the round-trip time, that the bytes before it
 * have left the network, and that the plane works. The first probe and every
 * 256th go out in the strict class too, to measure the path without its queues.
 */
#include "kernel/model/nic.h"

#define MAX_BACKOFF	2

static void await_answer(struct spx_path *path)
{
	struct spx_node *node = &path->peer->nic->node;
	u64 timeout = spx_max(node->params[SPX_PARAM_PROBE_TIMEOUT],
			      2 * (path->rtt ? path->rtt : path->base_rtt));

	spx_timer_start(spx_wheel_of(node), &path->probe_timer,
			spx_now(node) + (timeout << spx_min(path->misses, MAX_BACKOFF)));
}

void spx_probe_send(struct spx_path *path)
{
	struct spx_port *port = spx_path_port(path);
	struct spx_peer *peer = path->peer;
	u64 now = spx_now(port->node);
	bool express = !path->probes++;
	struct spx_packet *packet;

	if (!express)
		path->probed = path->sent;
	path->probed_at = now;
	if (!spx_timer_pending(&path->probe_timer))
		await_answer(path);
	if (!port->carrier)
		return;
	packet = spx_pool_take(port->node->fabric, SPX_PACKET_PROBE, spx_ip_is4(peer->av.dst));
	if (!packet)
		return;

	spx_packet_address(packet, &peer->av, peer->hash, peer->sprayed ? SPX_PKT_SPRAYED : 0, now);
	packet->tos = express ? SPX_CONTROL_TOS : packet->tos & ~SPX_ECN_MASK;
	spx_packet_set_length(packet, SPX_PROBE_FRAME);
	packet->plane = path->plane;
	packet->probe.through = express ? 0 : path->sent;
	packet->probe.express = express;
	packet->probe.peer = peer->id;
	spx_nic_send(port, packet);
}

void spx_probe_answer(struct spx_port *port, struct spx_packet *packet)
{
	packet->kind = SPX_PACKET_PROBE_REPLY;
	spx_packet_set_ips(packet, spx_packet_dst(packet), spx_packet_src(packet));
	packet->dst_mac = spx_packet_src_mac(packet, NULL);
	packet->flags &= ~(SPX_PKT_FRAMED | SPX_PKT_FLOODED);
	packet->tos = SPX_CONTROL_TOS;
	packet->ttl = SPX_DEFAULT_TTL;
	spx_packet_set_length(packet, SPX_PROBE_REPLY_FRAME);
	spx_nic_send(port, packet);
}

/* A context that all planes share cannot tell them apart, and must heed the slowest. */
static u64 rtt_for_cc(const struct spx_path *path)
{
	const struct spx_peer *peer = path->peer;
	u64 rtt = path->rtt;

	for (unsigned int i = 0; i < peer->nic->node.port_count; i++)
		if (peer->paths[i].cc == path->cc && (peer->planes & BIT(i)))
			rtt = spx_max(rtt, peer->paths[i].rtt);
	return rtt;
}

void spx_probe_answered(struct spx_nic *nic, const struct spx_packet *packet)
{
	u64 key = spx_peer_key(spx_packet_src(packet), packet->probe.peer);
	struct spx_entry *entry = spx_table_find(&nic->peers, key);
	u64 now = spx_now(&nic->node);
	struct spx_path *path;

	if (!entry || packet->plane >= nic->node.port_count)
		return;
	path = &container_of(entry, struct spx_peer, entry)->paths[packet->plane];
	if (packet->probe.through > path->sent)
		return;	/* for an earlier peer with this key */

	if (path->failed) {
		spx_path_restart(path);
		spx_peer_steer(path->peer);
		return;
	}
	path->misses = 0;
	path->rtt = now - packet->sent;
	if (packet->probe.express || !path->base_rtt || path->rtt < path->base_rtt)
		path->base_rtt = path->rtt;
	if (packet->probe.express || packet->probe.through > path->cleared) {
		struct spx_cc_env env = spx_path_env(path);
		struct spx_cc before = *path->cc;

		path->cleared = spx_max(path->cleared, packet->probe.through);
		if (path->peer->cc->rtt)
			path->peer->cc->rtt(path->cc, &env, rtt_for_cc(path));
		spx_path_count_cut(path, before);
	}
	if (path->cleared >= path->probed)
		spx_timer_stop(spx_wheel_of(&nic->node), &path->probe_timer);
	else
		await_answer(path);
	spx_peer_wake(path->peer);
}

static bool other_plane_answers(const struct spx_path *path)
{
	const struct spx_peer *peer = path->peer;

	for (unsigned int i = 0; i < peer->nic->node.port_count; i++)
		if (i != path->plane && (peer->planes & BIT(i)) && !peer->paths[i].misses)
			return true;
	return false;
}

void spx_probe_expired(struct spx_timer *timer)
{
	struct spx_path *path = container_of(timer, struct spx_path, probe_timer);
	struct spx_peer *peer = path->peer;
	const struct spx_node *node = &peer->nic->node;
	u64 limit = node->params[SPX_PARAM_PROBE_MISSES];

	if (path->misses < limit)
		path->misses++;
	/* With no other way, a QP must get to send again, if only to time out. */
	path->excused = !other_plane_answers(path);
	if (!spx_list_empty(&peer->qps) || spx_before(path->probed_at, peer->sent_at) ||
	    path->misses < limit)
		spx_probe_send(path);
	if (path->misses == limit && node->port_count > 1) {
		spx_port_extra(spx_path_port(path))->path_failures += !path->failed;
		path->failed = true;
	}
	spx_peer_steer(peer);
}
