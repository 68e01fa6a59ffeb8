/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A NIC's ports and its scheduler.
 *
 * QPs that send to one place form a peer, which has a path on each plane. A
 * path has the congestion context. A free port takes its paths in turn, among
 * those that have allowance, and the path's peer takes its QPs in turn. That is
 * the plane load balancer: a packet is made only when it can leave, so it gets
 * the shallowest of the planes that are allowed.
 */
#ifndef SPX_MODEL_NIC_H
#define SPX_MODEL_NIC_H

#include "kernel/model/cc.h"
#include "kernel/model/port.h"
#include "kernel/model/rdma.h"
#include "kernel/model/table.h"

struct spx_path {
	struct spx_list ready;		/* on its plane's list for @class */
	struct spx_peer *peer;
	struct spx_cc *cc;		/* its own, or with a global context the first path's */
	u64 paced_from;			/* the allowance is spent up to here, */
	u32 paced_time;			/* and for this much wire time at the rate */
	u8 plane;
	u8 class;
	u8 probes;			/* sent, modulo 256 */
	u8 misses;			/* probes in a row */
	bool failed;
	bool excused;			/* one packet may go beyond the window */

	/* Bytes since the start: sent, followed by a probe, and known to have arrived */
	u64 sent;
	u64 probed;
	u64 cleared;
	u64 probed_at;
	u64 rtt;
	u64 base_rtt;

	struct spx_cc own_cc;
	struct spx_timer pace_timer;
	struct spx_timer probe_timer;	/* runs while a probe is out */
};

struct spx_peer {
	struct spx_list qps;		/* those that may have something to send */
	struct spx_nic *nic;
	const struct spx_cc_algorithm *cc;
	struct spx_av av;
	u32 hash;
	u8 planes;			/* that it may use now */
	u8 turn;
	bool sprayed;
	bool connected;
	bool probed;
	u32 users;
	u32 id;				/* among the peers with its address */
	u64 sent_at;
	struct spx_entry entry;
	struct spx_list all;
	struct spx_path paths[];
};

struct spx_plane {
	struct spx_list ready[SPX_CLASSES];
};

struct spx_member {
	struct spx_ip group;
	struct spx_qp *qp;
};

struct spx_nic {
	struct spx_node node;
	const struct spx_cc_algorithm *cc;
	u8 plb;
	u8 carriers;			/* the planes that have one */
	bool stalled;
	bool direct;			/* placement */
	u32 windows[SPX_BEYOND_UPLINK + 1];	/* by the peer's whereabouts */
	u32 ack_every;
	u64 hashed_bytes;		/* of the recent ones, those not sprayed */
	struct spx_nic_counters traffic;
	/* Only to prefetch: these may be gone. */
	const void *last_receiver;
	const void *last_sender;
	const void *last_peer;
	u32 last_qpn;
	u32 last_generation;
	struct spx_table qps;
	struct spx_table peers;
	struct spx_list all_peers;	/* in order of creation */
	struct spx_reach *reach;
	u32 reach_count;
	struct spx_fifo undrained;
	struct spx_member *members;
	u32 member_count;
	u32 member_capacity;
	u64 counters[SPX_TRANSPORT_COUNTER_COUNT];
	struct spx_plane planes[];
};

static inline struct spx_nic *spx_nic_of(struct spx_node *node)
{
	return container_of(node, struct spx_nic, node);
}

static inline u32 spx_host_address(const struct spx_node *host)
{
	return host->ports[0].params[SPX_PARAM_ADDRESS];
}

static inline unsigned int spx_plane_by_hash(unsigned int planes, u32 hash)
{
	return spx_nth_bit(planes, spx_scale(hash, hweight64((u64)planes)));
}

/* The next plane, going round. */
static inline unsigned int spx_plane_after(const struct spx_nic *nic, unsigned int plane)
{
	return plane + 1 < nic->node.port_count ? plane + 1 : 0;
}

static inline u64 spx_peer_key(struct spx_ip address, u32 id)
{
	return spx_mix(spx_ip_hash(address) + id);
}

static inline struct spx_port *spx_path_port(const struct spx_path *path)
{
	return &path->peer->nic->node.ports[path->plane];
}

static inline unsigned int spx_path_class(const struct spx_path *path)
{
	return spx_port_classify(spx_path_port(path), path->peer->av.tos);
}

static inline struct spx_cc_env spx_path_env(const struct spx_path *path)
{
	const struct spx_node *node = &path->peer->nic->node;

	return (struct spx_cc_env){
		.now = spx_now(node),
		.speed = node->ports[path->plane].params[SPX_PARAM_SPEED],
		.base_rtt = path->base_rtt,
		.long_haul = node->fabric->long_haul,
		.params = &node->params[SPX_PARAM_CC_FIRST],
	};
}

/* Follows a call of congestion control, which had allowed @before. */
static inline void spx_path_count_cut(const struct spx_path *path, struct spx_cc before)
{
	if (path->cc->rate < before.rate || path->cc->window < before.window)
		spx_path_port(path)->rate_cuts++;
}

/* Fills in what every RoCE packet has. */
static inline void spx_packet_address(struct spx_packet *packet, const struct spx_av *av, u32 hash,
				      u16 flags, u64 now)
{
	packet->flags = SPX_PKT_ROUTABLE | flags;
	if (unlikely(av->where == SPX_ON_THIS_NIC))
		packet->flags |= SPX_PKT_LOOPED;
	spx_packet_set_ips(packet, av->src, av->dst);
	if (unlikely(packet->flags & SPX_PKT_IPV6))
		packet->flow_label = av->flow_label;
	packet->dst_mac = av->dst_mac;
	packet->hash = hash;
	packet->tos = av->tos;
	packet->ttl = av->ttl;
	packet->sent = now;
	packet->dst_qpn = av->qpn;
}

static inline void spx_rdma_count(struct spx_rdma_traffic *traffic, const struct spx_packet *packet)
{
	if (likely(packet->kind >= SPX_PACKET_REQUEST && packet->dst_qpn != SPX_QPN_MULTICAST)) {
		traffic->packets++;
		traffic->bytes += packet->length;
	}
}

void spx_nic_loop_back(struct spx_port *port, struct spx_packet *packet);

/* The port is free, and it is the packet's turn. */
static inline void spx_nic_put(struct spx_wheel *wheel, struct spx_port *port,
			       struct spx_packet *packet)
{
	spx_port_charge(spx_class_of(port, packet->class), packet);
	spx_rdma_count(&spx_nic_of(port->node)->traffic.tx, packet);
	if (!(packet->flags & SPX_PKT_SPRAYED))
		spx_nic_of(port->node)->hashed_bytes += packet->length;
	if (unlikely(packet->flags & SPX_PKT_LOOPED))
		spx_nic_loop_back(port, packet);
	else
		spx_port_send(wheel, port, packet, packet->class);
}

static inline u32 spx_av_hash(const struct spx_av *av)
{
	return spx_flow_hash(av->src, av->dst, SPX_PROTOCOL_UDP, av->udp_port, SPX_ROCE_PORT);
}

struct spx_node *spx_nic_alloc(struct spx_fabric *fabric, unsigned int ports);
/* Of built-in flows */
u32 spx_roce_mtu(const struct spx_node *host);
/* In Mb/s: a plane that is down still counts, as it would for a benchmark. */
u64 spx_line_rate(const struct spx_node *host);
/* How much more the host needs in flight, to fill the fabric's long links. */
u64 spx_long_haul_bytes(const struct spx_node *host);
void spx_nic_size_windows(struct spx_nic *nic);
/* The port's cable has been configured, laid or removed. */
void spx_distance_changed(struct spx_port *port, u64 old_delay);
void spx_nic_destroy(struct spx_nic *nic);
void spx_nic_drop_queued(struct spx_nic *nic);
void spx_nic_configure(struct spx_nic *nic);
void spx_nic_carrier_changed(struct spx_port *port);
void spx_nic_receive(struct spx_packet *packet);
void spx_nic_transmit(struct spx_port *port);
/* Fetches what the NIC will probably need in its next step. */
void spx_nic_prefetch(const struct spx_nic *nic);
/* For the packets that arrive before @until: their QPs, or later what those lead to. */
void spx_nic_prefetch_arrivals(const struct spx_nic *nic, u64 until, bool owners);
/* Sends a packet that needs no allowance. */
void spx_nic_send(struct spx_port *port, struct spx_packet *packet);
/* Never none: with no way there, packets are sent to be lost. */
unsigned int spx_planes_reaching(const struct spx_nic *nic, u32 address);

/* @av is NULL for the QP of datagrams, which aims its peer anew for each. */
struct spx_peer *spx_peer_get(struct spx_nic *nic, const struct spx_av *av, u32 qpn, bool sprayed);
void spx_peer_put(struct spx_peer *peer);
void spx_peer_aim(struct spx_peer *peer, const struct spx_av *av);
/* One of its QPs has something to send. */
void spx_peer_wake(struct spx_peer *peer);
/* The planes that it can use may have changed. */
void spx_peer_steer(struct spx_peer *peer);
void spx_peers_steer(struct spx_nic *nic);
void spx_peers_restart(struct spx_nic *nic);

void spx_path_restart(struct spx_path *path);
void spx_path_wake(struct spx_path *path, u64 delay);
void spx_path_pace_expired(struct spx_timer *timer);
/* Sends the path's next packet on its free port, if it has one and may. */
bool spx_path_transmit(struct spx_path *path, struct spx_port *port);

void spx_probe_send(struct spx_path *path);
void spx_probe_expired(struct spx_timer *timer);
void spx_probe_answer(struct spx_port *port, struct spx_packet *packet);
void spx_probe_answered(struct spx_nic *nic, const struct spx_packet *packet);

#endif /* SPX_MODEL_NIC_H */
