/* SPDX-License-Identifier: GPL-2.0 */
/* A fabric, and what its switches and NICs have in common. */
#ifndef SPX_MODEL_FABRIC_H
#define SPX_MODEL_FABRIC_H

#include "kernel/model/list.h"
#include "kernel/model/observer.h"
#include "kernel/model/packet.h"
#include "kernel/model/qos.h"
#include "kernel/model/slice.h"
#include "kernel/model/timer.h"

/* Sums over all nodes, of which a job reports its share. */
struct spx_totals {
	u64 drops;
	u64 ecn_marks;
	u64 pauses;
	u64 intruders;
};

struct spx_fabric {
	const struct spx_fabric_ops *ops;
	struct spx_pool pool;
	struct spx_totals totals;
	struct spx_node **nodes;
	u32 node_count;
	u32 node_capacity;

	bool holding;
	bool short_steps;
	u64 hold_at;
	u64 reap_at;		/* no running job ends sooner */
	u64 lookahead;		/* see spx_lookahead(); 0 if it may have grown */
	u64 long_haul;		/* the round trip of the longest, or 0: see distance.c */
	const struct spx_slice_ops *slice;	/* NULL if this process runs all nodes */

	struct spx_list jobs;
	u32 job_count;
	u32 jobs_running;
	u32 last_job_id;
	u32 uplinks;

	u64 params[SPX_PARAM_WEIGHTS + 1];
	struct spx_observer observer;
	struct spx_wheel wheel;
	struct spx_table qos;
	u64 draft[__SPX_PARAM_COUNT];	/* see spx_qos_draft() */
	/* The one frame that is being looked at as bytes, with room to edit it */
	u8 wire[SPX_FRAME_HEAD + SPX_MAX_FRAME];
};

/* The start of a struct spx_switch or a struct spx_nic. */
struct spx_node {
	struct spx_inbox inbox;
	struct spx_fabric *fabric;
	struct spx_port *ports;
	u64 dice;
	u32 index;
	u16 port_count;
	u8 kind;
	bool remote;		/* see slice.h */
	u16 cages;		/* these two: see panel.h */
	u16 slots;
	u32 timers;		/* made so far */
	const struct spx_node_ops *ops;
	void *driver;
	u64 *params;		/* indexed by enum spx_param; a host's end with those of CC */
	struct spx_qos *qos;	/* what was last set on all its ports */
	struct spx_classifier *classifier;
	char name[SPX_NAME_SIZE];
	struct spx_port_extra *extras;	/* of all ports, unless they are made late */
};

static inline u64 spx_now(const struct spx_node *node)
{
	return node->fabric->wheel.now;
}

static inline struct spx_wheel *spx_wheel_of(const struct spx_node *node)
{
	return &node->fabric->wheel;
}

static inline int spx_refuse(const char **why, int err, const char *sentence)
{
	*why = sentence;
	return err;
}

static inline int spx_no_memory(const char **why)
{
	return spx_refuse(why, -ENOMEM, "out of memory");
}

u64 spx_lookahead_find(struct spx_fabric *fabric);

/* How long the quickest cable takes, or a window if that is less. */
static inline u64 spx_lookahead(struct spx_fabric *fabric)
{
	return likely(fabric->lookahead) ? fabric->lookahead : spx_lookahead_find(fabric);
}

static inline struct spx_packet *spx_pool_take(struct spx_fabric *fabric,
					       enum spx_packet_kind kind, bool compact)
{
	struct spx_pool *pool = &fabric->pool;
	struct spx_packet *packet;

	if (unlikely(!pool->free[compact]) && !spx_pool_grow(fabric, compact))
		return NULL;
	packet = pool->free[compact];
	pool->free[compact] = packet->next;
	pool->in_use++;
	packet->kind = kind;
	return packet;
}

/* Only @kind is set. */
static inline struct spx_packet *spx_packet_alloc(struct spx_fabric *fabric,
						  enum spx_packet_kind kind)
{
	return spx_pool_take(fabric, kind, false);
}

static inline void spx_pool_return(struct spx_pool *pool, struct spx_packet *packet)
{
	packet->kind = SPX_PACKET_FREE;
	packet->next = pool->free[packet->compact];
	pool->free[packet->compact] = packet;
	pool->in_use--;
}

static inline void spx_packet_free(struct spx_fabric *fabric, struct spx_packet *packet)
{
	if (unlikely(packet->flags & SPX_PKT_OWNS))
		spx_packet_free_payload(fabric, packet);
	spx_pool_return(&fabric->pool, packet);
}

void spx_timer_init(struct spx_timer *timer, struct spx_node *node,
		    void (*fire)(struct spx_timer *timer));
/* Forgets all that chance and past traffic have left in an idle fabric. */
void spx_fabric_restart(struct spx_fabric *fabric, u64 seed);
void spx_fabric_reseed(struct spx_fabric *fabric);
/* Derives the node's working values from its parameters. */
void spx_node_configure(struct spx_node *node);
/* Ends the hold's wait at this instant. */
void spx_engine_pull_hold(struct spx_fabric *fabric);

void spx_params_init(u64 *params, enum spx_param first, enum spx_param last);
/* Gives a new node and its ports their defaults. False if out of memory. */
bool spx_node_init_params(struct spx_node *node);
/* What a new port of the node has, with a reference. NULL if out of memory. */
struct spx_qos *spx_node_spare_qos(struct spx_node *node);
/* Makes @port new again, given that @qos. */
void spx_port_reset_params(struct spx_port *port, const struct spx_node *node, struct spx_qos *qos);
/* Ends the spareness of two ports, or of one with NULL. False if out of memory. */
bool spx_ports_join(struct spx_port *a, struct spx_port *b);

#endif /* SPX_MODEL_FABRIC_H */
