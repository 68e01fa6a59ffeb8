/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue pair. Packet sequence numbers are InfiniBand's: a READ takes one for
 * each packet of its response. They have 32 bits here, and compare by difference.
 */
#ifndef SPX_MODEL_QP_H
#define SPX_MODEL_QP_H

#include "kernel/model/nic.h"

/* A responder has room for so many READs at first, and asks for as many more at a time. */
#define SPX_READ_STEP		16
/* In one report of gaps, and more for long links. The later gaps wait for the next. */
#define SPX_MAX_NAKS		32
/* What a packet that waits in a QP takes, with its place in a ring. */
#define SPX_KEPT_PACKET_BYTES	200

enum spx_qp_state {
	SPX_QP_RESET,
	SPX_QP_RECEIVING,
	SPX_QP_SENDING,
	SPX_QP_ERROR,
};

/* Sprayed packets that came early, by PSN, and the gaps between them. */
struct spx_reorder {
	struct spx_packet **ring;
	u32 size;
	u32 held;
	u32 edge;		/* past the highest that is held */
	u32 overdue;		/* the edge at @since */
	u32 silences;		/* reports since a packet last came */
	u64 since;
	u64 latency;		/* the longest of late */
	struct spx_timer timer;
};

struct spx_wqe {
	struct spx_request request;
	u32 psn;		/* these two are set when it starts */
	u32 packets;
};

struct spx_requester {
	struct spx_wqe *wqes;
	u32 mask;
	/* Requests, in order: completed <= sending <= started <= posted */
	u32 completed;
	u32 sending;
	u32 started;
	u32 posted;
	/* PSNs: oldest <= next <= unsent */
	u32 oldest;		/* that has not completed */
	u32 next;
	u32 unsent;
	u32 acked;		/* the responder has executed all before it */
	u32 reads;		/* and atomics, started and not completed */
	struct spx_fifo gaps;	/* NAKs that say what to send again */
	u16 gap_round;
	u32 lone_psn;		/* to send again, if @lone_due */
	bool lone_due;
	bool rnr_waiting;	/* or for a page */
	bool rewound;		/* for a missing response, and no progress since */
	u8 retries;
	u8 rnr_retries;
	u8 tail_probes;
	u64 rtt;
	u64 progress_at;
	u64 quiet_since;
	struct spx_timer timer;
	struct spx_av *avs;	/* of datagrams, beside @wqes */
	struct spx_reorder responses;
};

struct spx_atomic_result {
	u64 original;
	u32 psn;
	bool valid;
};

struct spx_responder {
	u32 expected;
	u32 unacked;
	u32 offset;		/* where the open message goes on; 0 if there is none */
	u32 message_length;
	u8 op;
	u8 plane;		/* of the last arrival, and so of replies */
	u8 marked;		/* the sender's planes that are owed a CNP */
	bool not_ready;		/* the expected packet got an RNR NAK */
	bool nak_sent;
	u32 strayed_psn;	/* the last one that was dropped as out of order */
	u16 gap_round;
	u16 read_count;
	u16 extra_reads;	/* that keep() has allowed, beyond SPX_READ_STEP */
	u32 msn;		/* messages executed */
	u32 key;		/* as @address, of an open WRITE from beyond an uplink */
	u64 address;
	u32 result_count;
	struct spx_atomic_result *results;	/* the last SPX_MAX_READS, for repeats */
	u64 cnp_at;
	struct spx_packet *reads;	/* requests still to be answered, by PSN */
	struct spx_reorder requests;
};

/* Holds a built-in flow to its load. */
struct spx_pacer {
	u64 byte_time;		/* as a port's */
	u64 next;
	struct spx_qp *qp;
	struct spx_timer timer;
};

struct spx_qp {
	struct spx_entry entry;		/* its key is the QP's number */
	struct spx_nic *nic;
	const struct spx_qp_ops *ops;
	void *owner;
	const void *record;		/* only to prefetch: where the owner counts arrivals */
	u8 type;
	u8 state;
	u8 flags;			/* SPX_PKT_*, for all its packets */
	u8 mtu_shift;
	u32 generation;
	struct spx_av av;
	u32 hash;
	bool answered;			/* its last packet was a response */
	struct spx_list ready;		/* on its peer's list */
	struct spx_peer *peer;		/* NULL if it only receives */
	struct spx_pacer *pacer;
	struct spx_qp_limits limits;
	struct spx_responder responder;
	struct spx_requester requester;
	u64 retransmits;
	u64 reordered;
};

/* How much of a QP it takes to receive requests, and to send them */
#define SPX_QP_RECEIVER_BYTES	offsetof(struct spx_qp, responder.requests.timer.time)
#define SPX_QP_SENDER_BYTES	(sizeof(struct spx_qp) + sizeof(struct spx_wqe))
/* How much of its @record an arrival needs */
#define SPX_QP_RECORD_BYTES	32

static inline bool spx_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline struct spx_fabric *spx_qp_fabric(const struct spx_qp *qp)
{
	return qp->nic->node.fabric;
}

static inline struct spx_wheel *spx_qp_wheel(const struct spx_qp *qp)
{
	return spx_wheel_of(&qp->nic->node);
}

static inline bool spx_qp_is_datagram(const struct spx_qp *qp)
{
	return qp->type >= SPX_QP_UD;
}

static inline bool spx_qp_is_open(const struct spx_qp *qp)
{
	return qp->state == SPX_QP_SENDING || qp->state == SPX_QP_RECEIVING;
}

static inline u32 spx_qp_window(const struct spx_qp *qp)
{
	return qp->nic->windows[qp->av.where];
}

static inline bool spx_qp_keep(const struct spx_qp *qp, long packets)
{
	return !qp->ops->keep || qp->ops->keep(qp->owner, packets * SPX_KEPT_PACKET_BYTES);
}

static inline u32 spx_qp_mtu(const struct spx_qp *qp)
{
	return 1U << qp->mtu_shift;
}

/* Even an empty message takes a packet. */
static inline u32 spx_qp_packets(const struct spx_qp *qp, u32 bytes)
{
	return bytes ? ((bytes - 1) >> qp->mtu_shift) + 1 : 1;
}

static inline struct spx_wqe *spx_qp_wqe(const struct spx_qp *qp, u32 request)
{
	return &qp->requester.wqes[request & qp->requester.mask];
}

static inline void spx_qp_address(const struct spx_qp *qp, struct spx_packet *packet)
{
	spx_packet_address(packet, &qp->av, qp->hash, qp->flags, spx_qp_wheel(qp)->now);
	packet->src_qpn = qp->entry.key;
}

static inline u32 spx_immediate_bytes(const struct spx_request *request)
{
	return request->flags & (SPX_MSG_IMMEDIATE | SPX_MSG_INVALIDATE) ? SPX_IMMEDIATE : 0;
}

/* Makes the packet carry @payload bytes of this QP's memory after @headers. */
static inline void spx_qp_refer(const struct spx_qp *qp, struct spx_packet *packet, u32 headers,
				u32 payload)
{
	spx_packet_set_length(packet, SPX_ROCE_FRAME + headers + ((payload + 3) & ~3U));
	packet->data.payload = payload;
	if (qp->flags & SPX_PKT_BUILTIN)
		return;
	packet->data.src_node = qp->nic->node.index;
	packet->data.generation = qp->generation;
}

/* A number that is free, and that the NIC will not give out again for a long time. */
u32 spx_qp_next_number(struct spx_nic *nic);
/* As spx_qp_create(), with such a number. */
struct spx_qp *spx_qp_create_as(struct spx_node *host, u32 qpn, enum spx_qp_type type, u32 depth,
				const struct spx_qp_ops *ops, void *owner);
/* Opens the receiving end of the scheduled flow that @packet is of. NULL if there is none. */
struct spx_qp *spx_transfer_accept(struct spx_nic *nic, const struct spx_packet *packet);
/* As spx_qp_connect(), for one end of a built-in flow. */
int spx_qp_connect_builtin(struct spx_qp *qp, const struct spx_qp_path *path, bool sends);
void spx_qp_pace(struct spx_qp *qp, struct spx_pacer *pacer, u64 byte_time, u64 first);
void spx_qp_wake(struct spx_qp *qp);
void spx_qp_fail(struct spx_qp *qp, enum spx_status status, bool responder);
void spx_qp_receive(struct spx_nic *nic, struct spx_packet *packet);
/* Fills in the QP's next packet, if there is one, and lists the QP again if it has more. */
bool spx_qp_transmit(struct spx_qp *qp, struct spx_packet *packet);
/* A packet of @kind and @length for the QP at the other end; NULL if out of memory. */
struct spx_packet *spx_qp_reply(struct spx_qp *qp, enum spx_packet_kind kind, u32 length);
void spx_qp_send_reply(struct spx_qp *qp, struct spx_packet *packet);
u8 spx_qp_tos(const struct spx_qp *qp, u8 tos);

struct spx_qp *spx_qp_find(const struct spx_nic *nic, u32 qpn);

/* Hands over a packet's payload. The caller has filled in what @segment says of the message. */
enum spx_status spx_payload_place(struct spx_qp *qp, struct spx_packet *packet,
				  struct spx_segment *segment);
/* Direct placement, of a packet that is about to be held. */
void spx_payload_place_early(struct spx_qp *qp, struct spx_packet *packet,
			     struct spx_segment *segment);
/* Checks a SEND or WRITE against the open message, and places it. */
enum spx_status spx_payload_accept(struct spx_qp *qp, struct spx_packet *packet);
/* Gives the packet its own copy of what it refers to in @qp's memory. */
enum spx_status spx_payload_copy(struct spx_qp *qp, struct spx_packet *packet);
/* False if the bytes are gone. */
bool spx_payload_read(struct spx_fabric *fabric, const struct spx_packet *packet, u8 *to);

static inline void spx_request_segment(const struct spx_packet *packet, struct spx_segment *segment)
{
	segment->op = packet->op;
	segment->flags = packet->message_flags;
	segment->offset = packet->data.offset;
	segment->message_length = packet->data.message_length;
	segment->key = packet->data.key;
	if (packet->flags & SPX_PKT_BUILTIN)
		return;
	segment->address = packet->data.address;
	segment->immediate = packet->data.immediate;
	segment->request = packet->data.request;
}

/* Fills in packet @psn of a request. For a READ, asks for the responses up to @end. */
void spx_requester_fill(struct spx_qp *qp, struct spx_packet *packet, u32 number, u32 psn, u32 end);
/* Executes, or after going back skips, the local requests that are next to be sent. */
void spx_requester_pass_local(struct spx_qp *qp);
bool spx_requester_ready(const struct spx_qp *qp);
bool spx_requester_transmit(struct spx_qp *qp, struct spx_packet *packet);
void spx_requester_rewind(struct spx_qp *qp, u32 psn);
/* The started request that has @psn. */
u32 spx_requester_find(const struct spx_qp *qp, u32 psn);

void spx_completer_init(struct spx_qp *qp);
void spx_completer_stop(struct spx_qp *qp);
void spx_completer_receive(struct spx_qp *qp, struct spx_packet *packet);
/* Completes what has been acknowledged, or fails a request whose turn has come. */
void spx_completer_retire(struct spx_qp *qp);
void spx_completer_watch(struct spx_qp *qp, bool more_to_send);
/* Sends nothing for a moment, and then, on RC, the oldest packet again. */
void spx_completer_await_page(struct spx_qp *qp);

void spx_responder_init(struct spx_qp *qp);
void spx_responder_stop(struct spx_qp *qp, bool keep_reads);
void spx_responder_receive(struct spx_qp *qp, struct spx_packet *packet);
void spx_responder_transmit(struct spx_qp *qp, struct spx_packet *packet);

/* Readies a UC or UD QP's next packet. False if there is none. */
bool spx_unreliable_prepare(struct spx_qp *qp);
bool spx_unreliable_transmit(struct spx_qp *qp, struct spx_packet *packet);
void spx_unreliable_receive(struct spx_qp *qp, struct spx_packet *packet);
void spx_multicast_receive(struct spx_nic *nic, struct spx_packet *packet);
void spx_multicast_forget(struct spx_qp *qp);

bool spx_reorder_grow(struct spx_qp *qp, struct spx_reorder *reorder, u32 ahead);
/* Keeps or frees an early packet that there is room for. False if it is not new. */
bool spx_reorder_hold(struct spx_qp *qp, struct spx_reorder *reorder, struct spx_packet *packet);
void spx_reorder_watch(struct spx_qp *qp, struct spx_reorder *reorder);
/* For its timer: appends to @naks the gaps that have lasted too long. */
void spx_reorder_report(struct spx_qp *qp, struct spx_reorder *reorder, u32 expected,
			struct spx_fifo *naks);
void spx_reorder_clear(struct spx_qp *qp, struct spx_reorder *reorder);

/*
 * Further ahead than a peer's window can take it, or than there is memory for, a
 * packet is treated as go-back-N would.
 */
static inline bool spx_reorder_make_room(struct spx_qp *qp, struct spx_reorder *reorder,
					 u32 expected, const struct spx_packet *packet)
{
	u32 ahead = packet->psn - expected;

	return (packet->flags & SPX_PKT_SPRAYED) &&
	       ahead < spx_max(2ULL * spx_qp_window(qp), 8192) &&
	       (likely(ahead < reorder->size) || spx_reorder_grow(qp, reorder, ahead));
}

/* The slowest packets are those that others wait for, so every arrival counts. */
static inline void spx_reorder_note(struct spx_reorder *reorder, const struct spx_packet *packet)
{
	u64 latency = packet->time - packet->sent;

	if (reorder->held || spx_timer_pending(&reorder->timer))
		latency = spx_max(latency, reorder->latency);
	reorder->latency = latency;
}

static inline bool spx_reorder_has(const struct spx_reorder *reorder, u32 psn)
{
	const struct spx_packet *held = reorder->held ? reorder->ring[psn & (reorder->size - 1)] :
							NULL;

	return held && held->psn == psn;
}

static inline void spx_reorder_prefetch(const struct spx_reorder *reorder, u32 psn)
{
	spx_packet_prefetch(reorder->ring[psn & (reorder->size - 1)], true);
}

static inline struct spx_packet *spx_reorder_take(struct spx_reorder *reorder, u32 psn)
{
	struct spx_packet *packet;

	if (!reorder->held)
		return NULL;
	packet = reorder->ring[psn & (reorder->size - 1)];
	if (packet) {
		reorder->ring[psn & (reorder->size - 1)] = NULL;
		reorder->held--;
		spx_reorder_prefetch(reorder, psn + 3);
	}
	return packet;
}

#endif /* SPX_MODEL_QP_H */
