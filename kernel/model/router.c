// SPDX-License-Identifier: GPL-2.0
/* Routes a packet. Between plain ports, this is all of the pipeline. */
#include "kernel/model/scout.h"
#include "kernel/model/transit.h"
#include "kernel/model/wire.h"

/* In place of the interface that a packet came in by */
#define FROM_THE_SWITCH		SPX_MAX_INTERFACES
/* In place of the one that it leaves by */
#define ALL_DEAD		U32_MAX

static __always_inline struct spx_hop *choose_hop(struct spx_switch *sw, struct spx_group *group,
						  const struct spx_packet *packet, bool plain)
{
	bool adaptive = (packet->flags & SPX_PKT_SPRAYED) && sw->adaptive && group->direct;
	struct spx_hop *hop = group->hops, *better;
	u32 draw;

	if (!plain && spx_scout_chooses(sw, packet))
		return spx_scout_choose(sw, group, packet);
	if (group->count == 1 && likely(group->direct))
		return hop;
	draw = adaptive ? spx_random(&sw->node.dice) :
			  spx_mix((u64)sw->hash_seed << 32 | packet->hash);
	if (unlikely(!group->direct))
		return spx_group_hashed(sw, group, draw, !spx_packet_is_scout(packet));
	hop = group->uniform ? &hop[spx_scale(draw, group->count)] :
			       spx_group_weighted(group, draw);
	if (sw->node.ports[hop->interface].grade < (adaptive ? 1 : SPX_GRADE_DEAD))
		return hop;
	better = spx_group_divert(sw, group, hop, draw, adaptive);
	sw->observer.diverted += adaptive && better != hop && !spx_packet_is_scout(packet);
	return better;
}

/* These two return the interface to leave by, and replace @address with any gateway. */
static __always_inline unsigned int follow_group(struct spx_switch *sw, struct spx_group *group,
						 const struct spx_packet *packet,
						 struct spx_ip *address, bool plain)
{
	const struct spx_hop *hop = choose_hop(sw, group, packet, plain);

	if (unlikely(!hop))
		return ALL_DEAD;
	if (likely(spx_ip_is_set(hop->gateway)))
		*address = hop->gateway;
	return hop->interface;
}

static __always_inline unsigned int follow_lone_hop(struct spx_switch *sw, u64 target,
						    const struct spx_packet *packet,
						    struct spx_ip *address, bool plain)
{
	if (!plain && spx_scout_chooses(sw, packet) && !spx_scout_follow(sw, target, packet))
		return ALL_DEAD;
	if (spx_lone_gateway(target))
		*address = spx_ip4(spx_lone_gateway(target));
	return spx_lone_port(target);
}

static void stop_by_route(struct spx_transit *transit, const struct spx_vrf *vrf,
			  const struct spx_group *group)
{
	static const u8 reasons[] = {
		[SPX_ROUTE_BLACKHOLE] = SPX_REASON_BLACKHOLE_ROUTE,
		[SPX_ROUTE_REJECT] = SPX_REASON_REJECT_ROUTE,
		[SPX_ROUTE_EXTERNAL] = SPX_REASON_EXTERNAL_ROUTE,
	};

	if (!group)
		spx_transit_stop(transit, transit->packet->flags & SPX_PKT_IPV6 ?
					  SPX_REASON_IPV6_LPM_MISS : SPX_REASON_IPV4_LPM_MISS);
	else if (group->action == SPX_ROUTE_LOCAL)
		spx_tunnel_leave(transit, vrf->id);
	else
		spx_transit_stop(transit, reasons[group->action]);
}

/* Linux resolves a neighbour for the frames that it gets, but it gets no RoCE. */
static void stop_unresolved(struct spx_transit *transit, unsigned int interface,
			    struct spx_ip address)
{
	struct spx_node *node = &transit->sw->node;

	if (node->ops && transit->packet->kind != SPX_PACKET_FRAME &&
	    !spx_packet_is_scout(transit->packet))
		node->ops->resolve(node->driver, interface, address);
	spx_transit_stop(transit, SPX_REASON_UNRESOLVED_NEIGH);
}

static inline bool too_long(const struct spx_packet *packet, unsigned int mtu)
{
	return packet->length > mtu + SPX_ETH_HEADER + SPX_FCS;
}

/* As Linux's rt_tos2priority(), which goes by the old type-of-service bits. */
static void update_priority(struct spx_packet *packet)
{
	static const u8 priorities[] = { 0, 2, 6, 4 };

	if (!(packet->flags & SPX_PKT_IPV6))
		packet->class = priorities[packet->tos >> 3 & 3];
}

/* Edits the packet for its next hop. */
static __always_inline void rewrite(struct spx_switch *sw, struct spx_packet *packet,
				    struct spx_neighbour *neighbour, bool own)
{
	if (unlikely(!neighbour->used) && !spx_packet_is_scout(packet))
		neighbour->used = true;
	packet->dst_mac = neighbour->mac;
	if (own)
		return;
	packet->ttl--;
	if (unlikely(sw->updates_priority))
		update_priority(packet);
}

static void forward_to(struct spx_transit *transit, struct spx_neighbour *neighbour,
		       unsigned int from, unsigned int to)
{
	/* Linux may want to send a redirect. */
	if (unlikely(from == to) && !transit->outer)
		spx_transit_copy_to_linux(transit, SPX_REASON_ROUTER_LOOPBACK);
	if (unlikely(transit->outer))
		spx_transit_commit(transit);
	transit->committed = true;
	rewrite(transit->sw, transit->packet, neighbour, from == FROM_THE_SWITCH);
}

static bool is_behind_linux(struct spx_switch *sw, struct spx_attachment at, u64 address)
{
	struct spx_mac *mac = at.port == SPX_CPU ? spx_mac_find(sw, at.tag, address) : NULL;

	return mac && mac->port->at.port == SPX_CPU;
}

/* Over anything but a port's own interface. */
static void route_indirectly(struct spx_transit *transit, unsigned int from, unsigned int to,
			     struct spx_ip address)
{
	struct spx_interface *interface = spx_interface_find(transit->sw, to);
	struct spx_neighbour *neighbour = spx_neighbour_find(transit->sw, to, address);
	struct spx_packet *packet = transit->packet;

	if (to == SPX_HOP_BLACKHOLE) {
		spx_transit_stop(transit, SPX_REASON_BLACKHOLE_NEXTHOP);
	} else if (to == SPX_HOP_EXTERNAL) {	/* NOLINT(bugprone-branch-clone): order matters */
		spx_transit_stop(transit, SPX_REASON_EXTERNAL_ROUTE);
	} else if (!interface || interface->config.disabled) {
		spx_transit_stop(transit, SPX_REASON_ERIF_DISABLED);
	} else if (too_long(packet, interface->config.mtu)) {
		spx_transit_stop(transit, SPX_REASON_MTU);
	} else if (!neighbour) {
		stop_unresolved(transit, to, address);
	} else if (is_behind_linux(transit->sw, interface->config.at, neighbour->mac)) {
		spx_transit_stop(transit, SPX_REASON_EXTERNAL_ROUTE);
	} else {
		struct spx_attachment at = interface->config.at;

		forward_to(transit, neighbour, from, to);
		spx_packet_set_src_mac(packet, interface->config.macs[0]);
		if (at.port == SPX_CPU)
			spx_bridge_output(transit, at.tag, NULL);
		else
			spx_transit_send(transit, &transit->sw->node.ports[at.port], at.tag);
	}
}

static void route_to_port(struct spx_transit *transit, unsigned int from, struct spx_port *out,
			  struct spx_ip address)
{
	struct spx_neighbour *neighbour = &out->neighbour;
	struct spx_packet *packet = transit->packet;

	if (unlikely(out->odd_switching) && out->extra->interface &&
	    out->extra->interface->config.disabled) {
		spx_transit_stop(transit, SPX_REASON_ERIF_DISABLED);
		return;
	}
	if (unlikely(too_long(packet, out->mtu))) {
		spx_transit_stop(transit, SPX_REASON_MTU);
		return;
	}
	if (unlikely(!spx_ip_equal(neighbour->address, address))) {
		neighbour = spx_neighbour_find(transit->sw, out->index, address);
		if (!neighbour) {
			stop_unresolved(transit, out->index, address);
			return;
		}
	}
	forward_to(transit, neighbour, from, out->index);
	packet->flags &= ~SPX_PKT_FRAMED;
	if (unlikely(out->odd_switching || transit->rewrites_dscp))
		spx_transit_send(transit, out, 0);
	else
		spx_switch_egress(out, packet);
}

static inline bool forwards(u64 target)
{
	return (target & SPX_FIB_LONE_HOP) ||
	       (target && spx_group_of(target)->action == SPX_ROUTE_FORWARD);
}

static __always_inline unsigned int follow(struct spx_switch *sw, u64 target,
					   const struct spx_packet *packet, struct spx_ip *address,
					   bool plain)
{
	if (target & SPX_FIB_LONE_HOP)
		return follow_lone_hop(sw, target, packet, address, plain);
	return follow_group(sw, spx_group_of(target), packet, address, plain);
}

static void route_over(struct spx_transit *transit, unsigned int from, unsigned int to,
		       struct spx_ip address)
{
	if (likely(to < transit->sw->node.port_count))
		route_to_port(transit, from, &transit->sw->node.ports[to], address);
	else if (to == ALL_DEAD)
		spx_transit_stop(transit, SPX_REASON_LINK_DOWN);
	else
		route_indirectly(transit, from, to, address);
}

static void route(struct spx_transit *transit, struct spx_vrf *vrf, unsigned int from)
{
	struct spx_packet *packet = transit->packet;
	struct spx_ip address = spx_packet_dst(packet);
	struct spx_switch *sw = transit->sw;
	u64 target = spx_route_lookup(sw, &vrf->fibs[!!(packet->flags & SPX_PKT_IPV6)], address);
	unsigned int to;

	if (unlikely(!forwards(target))) {
		stop_by_route(transit, vrf, spx_group_of(target));
		return;
	}
	if (unlikely(packet->ttl <= 1) && from != FROM_THE_SWITCH) {
		spx_transit_stop(transit, SPX_REASON_TTL);
		return;
	}
	to = follow(sw, target, packet, &address, false);
	route_over(transit, from, to, address);
}

void spx_router_output(struct spx_transit *transit, u32 table)
{
	struct spx_vrf *vrf = spx_vrf_find(transit->sw, table);

	if (vrf)
		route(transit, vrf, FROM_THE_SWITCH);
	else
		stop_by_route(transit, NULL, NULL);
}

/* Built-in flows know no MAC, and mean whichever router they meet. */
bool spx_router_has_mac(const struct spx_interface *interface, const struct spx_packet *packet)
{
	if (!packet->dst_mac)
		return packet->kind != SPX_PACKET_FRAME;
	for (unsigned int i = 0; interface && i < SPX_INTERFACE_MACS; i++)
		if (interface->config.macs[i] == packet->dst_mac)
			return true;
	return false;
}

/* What the router does with a packet that is not sent to its MAC. */
static enum spx_reason judge_stranger(const struct spx_packet *packet)
{
	if (!spx_mac_is_multicast(packet->dst_mac) || packet->dst_mac == SPX_BROADCAST_MAC)
		return SPX_REASON_NOT_ROUTED;
	if (packet->flags & SPX_PKT_ROUTABLE)
		return SPX_REASON_UC_DIP_MC_DMAC;
	return packet->parsed.defect == SPX_REASON_NON_IP ? SPX_REASON_NOT_ROUTED :
							    packet->parsed.defect;
}

void spx_router_input(struct spx_transit *transit, const struct spx_interface *interface)
{
	unsigned int id = interface ? interface->id : transit->in->index;
	struct spx_packet *packet = transit->packet;

	if (!spx_router_has_mac(interface, packet) &&
	    (id != transit->in->index || packet->dst_mac != transit->in->mac))
		spx_transit_stop(transit, judge_stranger(packet));
	else if (packet->tags)
		spx_transit_stop(transit, SPX_REASON_NOT_ROUTED);
	else if (!(packet->flags & SPX_PKT_ROUTABLE))
		spx_transit_stop(transit, packet->parsed.defect);
	else if (interface && interface->config.disabled)
		spx_transit_stop(transit, SPX_REASON_IRIF_DISABLED);
	else
		route(transit, interface ? interface->vrf : &transit->sw->main, id);
}

/* What is not framed comes from a NIC's transport or from a router, and is routable. */
static inline bool is_for_router(const struct spx_port *in, const struct spx_packet *packet)
{
	return !in->odd_switching && !(packet->flags & SPX_PKT_FRAMED) &&
	       (packet->dst_mac == in->mac || !packet->dst_mac);
}

static noinline void receive_slowly(struct spx_port *in, struct spx_packet *packet)
{
	struct spx_transit transit = { .sw = spx_switch_of(in->node), .in = in, .packet = packet };

	packet->flags &= ~SPX_PKT_FLOODED;
	if (is_for_router(in, packet))
		route(&transit, &transit.sw->main, in->index);
	else
		spx_ingress(&transit);
}

static noinline void leave_slowly(struct spx_port *in, struct spx_packet *packet, unsigned int to,
				  struct spx_ip address)
{
	struct spx_transit transit = { .sw = spx_switch_of(in->node), .in = in, .packet = packet };

	route_over(&transit, in->index, to, address);
}

/* IPv4 between plain ports needs no transit. Anything else leaves here for the stage it needs. */
void spx_switch_receive(struct spx_port *in, struct spx_packet *packet)
{
	struct spx_switch *sw = spx_switch_of(in->node);
	struct spx_ip address = spx_ip4(packet->dst);
	struct spx_port *out;
	unsigned int to;
	u64 target = 0;

	if (likely(!(packet->flags & (SPX_PKT_IPV6 | SPX_PKT_FLOODED | SPX_PKT_SCOUT)) &&
		   is_for_router(in, packet) && packet->ttl > 1))
		target = spx_route_lookup(sw, &sw->main.fibs[0], address);
	if (unlikely(!forwards(target))) {
		receive_slowly(in, packet);
		return;
	}
	to = follow(sw, target, packet, &address, true);
	out = to < sw->node.port_count ? &sw->node.ports[to] : in;
	if (unlikely(out == in || out->odd_switching || too_long(packet, out->mtu) ||
		     !spx_ip_equal(out->neighbour.address, address))) {
		leave_slowly(in, packet, to, address);
		return;
	}
	rewrite(sw, packet, &out->neighbour, false);
	spx_switch_egress(out, packet);
}
