// SPDX-License-Identifier: GPL-2.0
/* A scout's way through one switch, and a probe's from host to host. */
#include "kernel/model/scout.h"
#include "kernel/model/watch.h"

#define MAX_PAYLOAD	4096

static struct spx_scout *scout_of(const struct spx_node *node)
{
	return node->fabric->observer.scout;
}

/* Of the copies that a bridge floods, it keeps the one for its goal, or else the first. */
void spx_scout_leaves(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_scout *scout = scout_of(port->node);
	struct spx_packet *spare = packet;

	if (!scout->packet || (port->peer && port->peer->node == scout->goal)) {
		spare = scout->packet;
		scout->port = port;
		scout->packet = packet;
		scout->reason = SPX_REASON_NONE;
	}
	if (spare)
		spx_packet_free(port->node->fabric, spare);
}

void spx_scout_dropped(struct spx_port *port, enum spx_reason reason)
{
	struct spx_scout *scout = scout_of(port->node);

	if (scout->packet)
		return;
	scout->port = port;
	scout->reason = reason;
}

static bool is_live(const struct spx_switch *sw, const struct spx_hop *hop)
{
	return hop->interface >= sw->node.port_count || sw->node.ports[hop->interface].carrier;
}

/* Returns which of the route's @count hops is to be tried. */
static unsigned int pick(struct spx_switch *sw, u64 target, unsigned int count,
			 const struct spx_packet *packet)
{
	struct spx_choices *choices = scout_of(&sw->node)->choices;
	unsigned int turn = spx_min(choices->made++, SPX_SCOUT_CHOICES - 1);
	u64 vni = packet->kind == SPX_PACKET_TUNNEL ? packet->parsed.vni + 1 : 0;

	if (!turn)
		choices->first_route = spx_mix2(target, vni << 32 | packet->dst) | 1;
	choices->counts[turn] = count;
	return choices->picks[turn];
}

bool spx_scout_follow(struct spx_switch *sw, u64 target, const struct spx_packet *packet)
{
	pick(sw, target, 1, packet);
	return sw->node.ports[spx_lone_port(target)].carrier;
}

struct spx_hop *spx_scout_choose(struct spx_switch *sw, struct spx_group *group,
				 const struct spx_packet *packet)
{
	unsigned int first = pick(sw, (uintptr_t)group, group->count, packet);

	for (unsigned int i = 0; i < group->count; i++) {
		struct spx_hop *hop = &group->hops[(first + i) % group->count];

		if (is_live(sw, hop))
			return hop;
	}
	return NULL;
}

struct spx_packet *spx_scout_new(struct spx_fabric *fabric, const struct spx_target *probe)
{
	const u64 *field = probe->field;
	struct spx_node *src = fabric->nodes[field[SPX_TARGET_NODE]];
	struct spx_node *dst = fabric->nodes[field[SPX_TARGET_PEER]];
	struct spx_packet *packet = spx_packet_alloc(fabric, SPX_PACKET_REQUEST);
	u8 dscp = field[SPX_TARGET_DSCP] ? field[SPX_TARGET_DSCP] - 1 : src->params[SPX_PARAM_DSCP];
	bool sprayed = src->params[SPX_PARAM_TRANSPORT] == SPX_TRANSPORT_SELECTIVE;
	u32 payload = field[SPX_TARGET_LENGTH] ?: spx_min(spx_roce_mtu(src), spx_roce_mtu(dst));
	struct spx_av av = {
		.src = spx_ip4(spx_host_address(src)),
		.dst = spx_ip4(spx_host_address(dst)),
		.udp_port = field[SPX_TARGET_UDP_PORT] ?: SPX_FIRST_UDP_PORT,
		.tos = dscp << 2 | SPX_ECN_ECT0,
		.ttl = SPX_DEFAULT_TTL,
	};

	if (!packet)
		return NULL;
	*packet = (struct spx_packet){ .kind = SPX_PACKET_REQUEST, .op = SPX_OP_WRITE };
	spx_packet_address(packet, &av, spx_av_hash(&av),
			   SPX_PKT_SCOUT | SPX_PKT_BUILTIN | (sprayed ? SPX_PKT_SPRAYED : 0),
			   fabric->wheel.now);
	spx_packet_set_length(packet, SPX_ROCE_FRAME + SPX_RETH + ((payload + 3) & ~3U));
	packet->class = spx_port_classify(src->ports, packet->tos);
	return packet;
}

static enum spx_reason judge_arrival(const struct spx_scout *scout, const struct spx_port *in,
				     const struct spx_packet *packet)
{
	if (spx_port_oversize(in, packet))
		return SPX_REASON_OVERSIZE;
	if (in->node->kind == SPX_NODE_SWITCH)
		return SPX_REASON_NONE;
	if (packet->dst_mac && in->mac && packet->dst_mac != in->mac)
		return SPX_REASON_WRONG_MAC;
	return in->node == scout->goal && packet->kind != SPX_PACKET_TUNNEL ? SPX_REASON_NONE :
									      SPX_REASON_NO_QP;
}

static void cross(struct spx_scout *scout, struct spx_port *from, struct spx_packet *packet)
{
	struct spx_fabric *fabric = from->node->fabric;
	struct spx_port *in = from->peer;
	u64 dice;

	if (!spx_nic_passes(from, true, packet))
		return;
	if (!from->carrier || !in) {
		scout->port = from;
		scout->reason = from->carrier ? SPX_REASON_EXTERNAL_ROUTE : SPX_REASON_LINK_DOWN;
	} else {
		scout->reason = judge_arrival(scout, in, packet);
		scout->port = scout->reason ? in : NULL;
	}
	packet->port = in;
	if (scout->reason || in->node->kind == SPX_NODE_HOST) {
		if (scout->reason || spx_nic_passes(in, false, packet))
			spx_packet_free(fabric, packet);
		return;
	}

	packet->class = spx_port_priority(in, packet);
	packet->time = fabric->wheel.now;
	/* Adaptive routing rolls dice of the scout's own. */
	dice = in->node->dice;
	in->node->dice = spx_mix2(packet->hash, in->node->index);
	spx_switch_receive(in, packet);
	in->node->dice = dice;
}

void spx_scout_advance(struct spx_scout *scout, struct spx_port *from, struct spx_packet *packet)
{
	struct spx_observer *observer = &from->node->fabric->observer;

	scout->packet = NULL;
	observer->scout = scout;
	cross(scout, from, packet);
	observer->scout = NULL;
}

/* The rest of the frame on the wire, the packet's own queue, and the strict ones above it. */
static u64 expected_wait(const struct spx_port *port, unsigned int class)
{
	unsigned int strict = port->qos->strict, ahead = BIT(class);
	u64 now = spx_now(port->node), wait = spx_port_busy(port, now) ? port->free_at - now : 0;

	ahead |= strict & ~port->blocked & (strict & BIT(class) ? ~0U << class : ~0U);
	for (; ahead; ahead &= ahead - 1) {
		const struct spx_fifo *queue = &spx_class_read(port, spx_lowest_bit(ahead))->queue;

		for (const struct spx_packet *packet = queue->head; packet; packet = packet->next)
			wait += spx_port_wire_time(port, packet->length);
	}
	return wait;
}

/* What is sure to befall a packet that a port sends, and that the tables do not tell */
static enum spx_reason certain_loss(struct spx_port **port, const struct spx_packet *packet)
{
	const struct spx_port *from = *port;
	struct spx_port *to = from->peer;

	if (from->extra->watchdog.stormed & BIT(packet->class))
		return SPX_REASON_WATCHDOG;
	if (!from->carrier || !to)
		return SPX_REASON_NONE;
	*port = to;
	if (to->params[SPX_PARAM_LOSS] == SPX_ONE)
		return SPX_REASON_CABLE_LOSS;
	if (to->params[SPX_PARAM_CORRUPT] == SPX_ONE)
		return SPX_REASON_FCS_ERROR;
	if (to->node->kind == SPX_NODE_HOST && spx_nic_of(to->node)->stalled &&
	    (to->qos->roce & BIT(spx_port_priority(to, packet))))
		return SPX_REASON_NIC_STALLED;
	return SPX_REASON_NONE;
}

static int check_probe(struct spx_fabric *fabric, const struct spx_target *probe, const char **why)
{
	const u64 *field = probe->field;

	if (field[SPX_TARGET_KIND] != SPX_TARGET_PROBE || field[SPX_TARGET_DSCP] > SPX_DSCPS ||
	    field[SPX_TARGET_LENGTH] > MAX_PAYLOAD || field[SPX_TARGET_UDP_PORT] >> 16)
		return spx_refuse(why, -EINVAL,
				  "the probe's kind, DSCP, length or port is out of range");
	return spx_target_check_hosts(fabric, probe, why);
}

/* Returns how long the packet takes from reaching the port's queue to the next node's. */
static u64 visit_departure(struct spx_port *port, const struct spx_packet *packet,
			   spx_row_visitor visit, void *data)
{
	bool at_host = port->node->kind == SPX_NODE_HOST;
	struct spx_row row = spx_step_row(port, packet,
					  at_host ? SPX_STEP_SENT : SPX_STEP_FORWARDED);
	u64 wait = at_host ? 0 : expected_wait(port, port->qos->class_of[packet->class]);

	row.field[SPX_STEP_LATENCY] += wait;
	if (!at_host && (port->paused & BIT(packet->class)))
		row.field[SPX_STEP_KIND] = SPX_STEP_PAUSED;
	visit(&row, data);
	return wait + spx_port_flight(port, spx_port_wire_time(port, packet->length));
}

/* Only the process that runs a node knows its queues. */
static void follow(struct spx_scout *scout, const struct spx_node *node)
{
	if (node->fabric->slice)
		node->fabric->slice->follow_scout(scout, node);
}

int spx_scout_probe(struct spx_fabric *fabric, const struct spx_target *probe,
		    spx_row_visitor visit, void *data, const char **why)
{
	struct spx_scout scout = {};
	struct spx_packet last = {};
	struct spx_port *from = NULL;
	struct spx_node *src;
	struct spx_row row;

	if (check_probe(fabric, probe, why))
		return -EINVAL;
	scout.packet = spx_scout_new(fabric, probe);
	if (!scout.packet)
		return spx_no_memory(why);
	src = fabric->nodes[probe->field[SPX_TARGET_NODE]];
	scout.goal = fabric->nodes[probe->field[SPX_TARGET_PEER]];
	scout.port = &src->ports[spx_plane_by_hash(spx_planes_reaching(spx_nic_of(src),
								       scout.packet->dst),
						   scout.packet->hash)];

	/* Bridges take nothing off the TTL. */
	for (unsigned int hops = 0; scout.packet; hops++) {
		from = scout.port;
		last = *scout.packet;
		scout.latency += visit_departure(from, &last, visit, data);
		scout.reason = hops < SPX_DEFAULT_TTL ? certain_loss(&scout.port, &last) :
							SPX_REASON_TTL;
		follow(&scout, from->node);
		if (scout.reason) {
			spx_packet_free(fabric, scout.packet);
			break;
		}
		spx_scout_advance(&scout, from, scout.packet);
		follow(&scout, from->peer ? from->peer->node : from->node);
	}

	row = spx_step_row(scout.port ?: from->peer, &last,
			   scout.reason ? SPX_STEP_DROPPED : SPX_STEP_ARRIVED);
	row.field[SPX_STEP_LATENCY] = scout.reason ? 0 : scout.latency;
	row.field[SPX_STEP_REASON] = scout.reason;
	visit(&row, data);
	return 0;
}
