/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A switch's router, bridges and tunnels, as its driver programs them.
 *
 * Objects name each other by numbers that the driver chooses, and may come and
 * go in any order. Each setter adds or replaces. Removing what is not there
 * does nothing.
 */
#ifndef SPX_MODEL_FORWARD_H
#define SPX_MODEL_FORWARD_H

#include "kernel/model/model.h"

/* Of one switch */
#define SPX_MAX_INTERFACES	8192
#define SPX_MAX_TABLES		4096
#define SPX_MAX_VNI		0xffffff
#define SPX_MAX_ROUTES		262144		/* of one IP version */
#define SPX_MAX_NEIGHBOURS	(1U << 17)
#define SPX_MAX_BRIDGE_PORTS	(1U << 18)
#define SPX_MAX_MACS		(1U << 17)
/* Of one group, and of one tunnel */
#define SPX_MAX_BUCKETS		4096
#define SPX_MAX_FLOOD_REMOTES	4096

/* Router interfaces */

#define SPX_MAIN_TABLE		0
#define SPX_INTERFACE_MACS	4

/*
 * An id below SPX_MAX_SWITCH_PORTS is that port's own interface. It takes the
 * untagged frames that no bridge takes, has the port's MAC besides @macs and the
 * port's MTU, and is in the main table while it is not set. Any other id is a
 * VLAN on a port, or with @at.port SPX_CPU the interface of domain @at.tag.
 */
struct spx_interface_config {
	struct spx_attachment at;
	u64 macs[SPX_INTERFACE_MACS];	/* that it routes for; sends from the first; 0: none */
	u32 table;
	u16 mtu;
	bool disabled;			/* drops what it would route, in and out */
};

int spx_interface_set(struct spx_node *node, unsigned int id,
		      const struct spx_interface_config *config, const char **why);
/* Its neighbours stay. Routes over it drop their packets, unless it is a port's own. */
void spx_interface_remove(struct spx_node *node, unsigned int id);

int spx_neighbour_set(struct spx_node *node, unsigned int interface, struct spx_ip address, u64 mac,
		      const char **why);
void spx_neighbour_remove(struct spx_node *node, unsigned int interface, struct spx_ip address);
/* Whether a packet was routed to the neighbour since the last call. */
bool spx_neighbour_was_used(struct spx_node *node, unsigned int interface, struct spx_ip address);

/* Routes */

enum spx_route_action {
	SPX_ROUTE_FORWARD,
	SPX_ROUTE_BLACKHOLE,
	/* These go to Linux, as does a packet with no route. */
	SPX_ROUTE_LOCAL,	/* unless it is for one of the tunnels */
	SPX_ROUTE_REJECT,
	SPX_ROUTE_EXTERNAL,
};

/* In place of an interface */
#define SPX_HOP_BLACKHOLE	0xfffe
#define SPX_HOP_EXTERNAL	0xffff	/* over a device that is not the switch's */

struct spx_next_hop {
	struct spx_ip gateway;	/* all zero: the destination is on the link */
	u16 interface;
	u16 weight;		/* at least 1 */
};

/* An IPv4 prefix has a @length of up to 32. */
struct spx_route_key {
	struct spx_ip prefix;
	u32 length;
	u32 table;
};

/*
 * @hops may be in any order, and of either IP version. Only a route whose hops
 * are all ports' own interfaces is adaptive.
 */
int spx_route_set(struct spx_node *node, struct spx_route_key key, enum spx_route_action action,
		  const struct spx_next_hop *hops, unsigned int hop_count, const char **why);
/* A route over a resilient group, which must exist. It lasts as long as the route. */
int spx_route_set_resilient(struct spx_node *node, struct spx_route_key key, u32 group,
			    const char **why);
void spx_route_remove(struct spx_node *node, struct spx_route_key key);
/* Empties all tables. */
void spx_route_flush(struct spx_node *node, bool ipv6);
/*
 * For a caller that replaces all routes at once. The main IPv4 table keeps only what
 * lookups need, and takes no change until it is flushed.
 */
void spx_route_seal(struct spx_node *node);

/* A flow's hash picks one of @buckets, whatever their weights. A group keeps its size. */
int spx_resilient_set(struct spx_node *node, u32 group, const struct spx_next_hop *buckets,
		      unsigned int count, const char **why);
void spx_resilient_remove(struct spx_node *node, u32 group);
/* Without @force, -EBUSY if the bucket was used since spx_bucket_was_used() last looked. */
int spx_bucket_set(struct spx_node *node, u32 group, unsigned int index,
		   const struct spx_next_hop *hop, bool force);
bool spx_bucket_was_used(struct spx_node *node, u32 group, unsigned int index);
/* How many packets the bucket has sent on since the last call. */
u64 spx_bucket_take_packets(struct spx_node *node, u32 group, unsigned int index);

/*
 * Bridges
 *
 * A domain is one VLAN of a VLAN-aware bridge, or all of an unaware one. It
 * exists while it has bridge ports, which are attached at:
 *
 *   { port, vid }	  the frames with that tag, which comes off
 *   { port, 0 }	  all other frames of the port, with their tags left on
 *   { SPX_TUNNEL, vni }  VXLAN over IPv4; a domain has at most one
 *   { SPX_CPU, domain }  Linux, for the bridge's own MACs and its foreign ports
 *
 * Linux gets a frame on the port that it came in by, as it was then. So it gets
 * a tunnel's frame whole, and floods it itself: the model then does not.
 * Frames to 01:80:c2:00:00:0x always go to Linux, and nowhere else.
 */
#define SPX_TUNNEL		0xfffe
#define SPX_CPU			0xffff

enum spx_stp_state {
	SPX_STP_FORWARDING,
	SPX_STP_LEARNING,
	SPX_STP_BLOCKING,
};

#define SPX_FLOOD_UNICAST	BIT(0)
#define SPX_FLOOD_MULTICAST	BIT(1)
#define SPX_FLOOD_BROADCAST	BIT(2)

struct spx_tunnel_config {
	u32 local;		/* needs a local route in @table to receive */
	u32 table;		/* of the underlay */
	u16 udp_port;
	u8 ttl;			/* 0: 64 */
	u8 tos;
	bool inherit_tos;
};

struct spx_bridge_port_config {
	u32 domain;
	u8 state;		/* enum spx_stp_state */
	u8 floods;		/* SPX_FLOOD_*: what is flooded to it */
	bool learning;
	bool isolated;		/* from the others that are */
	bool pvid;		/* also takes untagged frames, from the VLAN that did */
	bool untagged;		/* sends without its tag */
	struct spx_tunnel_config tunnel;
};

/* Moving one to another domain forgets its MACs, as removing it does. */
int spx_bridge_port_set(struct spx_node *node, struct spx_attachment at,
			const struct spx_bridge_port_config *config, const char **why);
void spx_bridge_port_remove(struct spx_node *node, struct spx_attachment at);
/* A port of a VLAN-aware bridge drops the frames that none of its VLANs takes. */
void spx_port_filter_vlans(struct spx_port *port, bool filtering);
/* The VTEPs that get a copy of what is flooded to the tunnel. */
int spx_tunnel_set_flood(struct spx_node *node, u32 vni, const u32 *remotes, unsigned int count,
			 const char **why);

/*
 * The MAC is in @at's domain. Learning moves it unless it is @sticky. In a tunnel,
 * @remote 0 floods. The model ages nothing, since Linux does so on wall time.
 */
int spx_mac_set(struct spx_node *node, struct spx_attachment at, u64 mac, u32 remote, bool sticky,
		const char **why);
void spx_mac_remove(struct spx_node *node, u32 domain, u64 mac);
/* Whether a frame came from the MAC since the last call. */
bool spx_mac_was_used(struct spx_node *node, u32 domain, u64 mac);

#endif /* SPX_MODEL_FORWARD_H */
