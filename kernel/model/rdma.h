/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The NIC's RDMA transport as its users see it: the verbs driver, and the
 * built-in workloads. The model moves descriptors and decides their fate; the
 * user owns memory, keys, receive queues and completions. The rules at the top
 * of model.h apply.
 */
#ifndef SPX_MODEL_RDMA_H
#define SPX_MODEL_RDMA_H

#include "kernel/model/model.h"

#define SPX_QPN_GSI		1
#define SPX_QPN_MULTICAST	0xffffff
#define SPX_MAX_READS		128	/* and atomics, outstanding on one QP */
#define SPX_MAX_MEMBERS		8192	/* QPs in multicast groups, on one host */
#define SPX_MAX_GROUP_MEMBERS	256	/* one event copies a datagram to them all */
#define SPX_RNR_RETRY_FOREVER	7
/* The most that a QP takes, beside its requests and what it asks keep() for. */
#define SPX_QP_BYTES		16384

struct spx_qp;

enum spx_qp_type {
	SPX_QP_RC,
	SPX_QP_UC,
	SPX_QP_UD,
	SPX_QP_GSI,		/* UD, with the number SPX_QPN_GSI */
};

enum spx_op {
	SPX_OP_SEND,
	SPX_OP_WRITE,
	SPX_OP_LOCAL,		/* no packet: execute() is called in its turn */
	/* These get a response, and are only for RC. */
	SPX_OP_READ,
	SPX_OP_COMPARE_SWAP,
	SPX_OP_FETCH_ADD,
};

enum spx_status {
	SPX_OK,
	SPX_FLUSHED,
	SPX_LOCAL_LENGTH,
	SPX_LOCAL_PROTECTION,
	SPX_LOCAL_OPERATION,
	SPX_REMOTE_INVALID,	/* for example, longer than the receive buffer */
	SPX_REMOTE_ACCESS,
	SPX_REMOTE_OPERATION,
	SPX_RETRY_EXCEEDED,
	SPX_RNR_RETRY_EXCEEDED,
	/* Only from place(): */
	SPX_NOT_READY,		/* no receive is posted */
	SPX_SOURCE_GONE,	/* the memory to copy from is no longer registered */
	SPX_PAGE_ABSENT,	/* for now, at either end; also from atomic() and gather() */
};

#define SPX_MSG_IMMEDIATE	BIT(0)
#define SPX_MSG_SOLICITED	BIT(1)
#define SPX_MSG_FENCE		BIT(2)	/* wait for earlier READs and atomics */
#define SPX_MSG_BARRIER		BIT(3)	/* wait for all earlier requests */
#define SPX_MSG_INVALIDATE	BIT(4)	/* a SEND whose @immediate is a key to invalidate */
#define SPX_MSG_FIRST		BIT(5)	/* these two only in a segment */
#define SPX_MSG_LAST		BIT(6)

enum spx_whereabouts {
	SPX_IN_FABRIC,
	SPX_ON_THIS_NIC,	/* packets turn round inside it; so does all multicast */
	SPX_BEYOND_UPLINK,	/* standard RoCEv2: in order, go-back-N, no RTT probes */
};

/* An address vector. Both addresses are of one IP version. */
struct spx_av {
	struct spx_ip src;
	struct spx_ip dst;
	u64 dst_mac;		/* 0: whichever port is at the cable's end */
	u32 qpn;
	u32 flow_label;
	u16 udp_port;		/* the source port, for ECMP */
	u8 tos;			/* 0: the host's default class. The NIC sets ECT. */
	u8 ttl;
	u8 where;		/* enum spx_whereabouts */
};

struct spx_request {
	u8 op;			/* enum spx_op; only SPX_OP_SEND on UD */
	u8 flags;		/* SPX_MSG_* */
	u8 status;		/* not SPX_OK: fail so when its turn comes */
	u32 length;		/* up to SPX_MAX_MESSAGE; on UD, one packet; an atomic, 8 */
	u32 immediate;		/* as the bytes lie in memory */
	u32 key;		/* the remote key; on UD, the Q_Key */
	u64 address;		/* remote */
	u64 compare;
	u64 operand;		/* to swap in, or to add */
};

/*
 * One packet's share of a message, handed over in order and exactly once. On UC
 * a message may break off, and the next then starts at @offset 0.
 *
 * With direct placement, an early packet of a WRITE or READ is first handed over
 * with no flags, and in its turn again with a @length of 0.
 */
struct spx_segment {
	u8 op;			/* READ or an atomic: a response to this QP's request */
	u8 flags;		/* SPX_MSG_* */
	u32 offset;		/* in the message */
	u32 length;
	u32 message_length;	/* of a SEND from beyond an uplink, only as far as known */
	u32 immediate;		/* a built-in flow has no @immediate, @address or @request */
	u32 key;		/* as in the request */
	u64 address;		/* as in the request: add @offset */
	/*
	 * The number of the request: for SEND and WRITE on the @source QP, for
	 * a response on this one. It has not completed.
	 */
	u32 request;
	/*
	 * The payload is in the memory of @source, the owner of the RC QP at the
	 * other end, which has the same operations. Or that is NULL, and it is at
	 * @bytes: on UC and UD, from beyond an uplink, and for an atomic's result.
	 */
	void *source;
	const void *bytes;
	u64 latency;		/* from NIC to NIC */
	/* UD only: as received, so @src and @qpn are the sender's */
	struct spx_av from;
	u64 src_mac;
};

struct spx_qp_ops {
	/*
	 * Copies a segment into memory, and after the last one completes the
	 * receive, if it uses one. Besides SPX_OK:
	 * SPX_NOT_READY and SPX_SOURCE_GONE: nothing was done; RC offers the
	 *   segment again if the sender repeats it.
	 * SPX_PAGE_ABSENT: the requester waits, and repeats it for as long as it
	 *   takes. That uses up neither its time-out nor its retries.
	 * SPX_REMOTE_*: the requester is told so, and this QP fails.
	 * SPX_LOCAL_*, for a response: the request completes so, and this QP fails.
	 * On UC and UD, any status but SPX_OK drops the message and nothing more.
	 */
	enum spx_status (*place)(void *owner, const struct spx_segment *segment);
	/* Whether the peer may READ this range: SPX_OK or SPX_REMOTE_*. */
	enum spx_status (*check_read)(void *owner, u32 key, u64 address, u32 length);
	/* Carries out the peer's atomic, once; or SPX_PAGE_ABSENT, or SPX_REMOTE_*. */
	enum spx_status (*atomic)(void *owner, const struct spx_request *request, u64 *original);
	/* Carries out a request of SPX_OP_LOCAL, once. Any other status than SPX_OK fails it. */
	enum spx_status (*execute)(void *owner, u32 request);
	/* Once for each request, in order, except after spx_qp_reset(). */
	void (*complete)(void *owner, u32 request, enum spx_status status);
	/*
	 * The QP went into error by itself, and its requests are flushed.
	 * @responder: because of a peer's request, not one of its own. A UC or UD QP
	 * only falls back to ready-to-receive, and can be started again.
	 */
	void (*failed)(void *owner, enum spx_status status, bool responder);
	/*
	 * Copies out @length bytes at @offset of this QP's SEND or WRITE @request,
	 * or for SPX_OP_READ, of the range that the peer reads. For UC and UD, where
	 * SPX_LOCAL_* fails the request, and for uplinks and captures.
	 */
	enum spx_status (*gather)(void *owner, const struct spx_segment *segment, void *to);
	/*
	 * Whether the QP may take @bytes more for packets that wait in it; if negative,
	 * it gives them back. Without room, early packets are treated as by go-back-N,
	 * and READs have to be repeated. If NULL, there is always room.
	 */
	bool (*keep)(void *owner, long bytes);
};

/* What a connected QP needs to receive. */
struct spx_qp_path {
	struct spx_av av;
	u32 mtu;		/* payload bytes, a power of two from 256 to 4096 */
	u32 psn;		/* the first expected */
};

/* What a QP needs to send; may change while it does. */
struct spx_qp_limits {
	u64 timeout;		/* for an acknowledgment; 0: none */
	u8 rnr_timer;		/* InfiniBand's code of the wait that this QP asks for */
	u8 retries;
	u8 rnr_retries;
	u8 reads;		/* outstanding; 0 counts as 1 */
};

/*
 * A QP starts in the reset state, in which it ignores packets. It has room for
 * at least @depth requests that have not completed. NULL if out of memory, or
 * for a second GSI QP.
 */
struct spx_qp *spx_qp_create(struct spx_node *host, enum spx_qp_type type, u32 depth,
			     const struct spx_qp_ops *ops, void *owner);
/* Calls no operation but keep(). Packets that refer to the QP's memory die with it. */
void spx_qp_destroy(struct spx_qp *qp);
u32 spx_qp_number(const struct spx_qp *qp);

/* Reset to ready-to-receive; @path is NULL for UD. Returns 0 or -ENOMEM. */
int spx_qp_connect(struct spx_qp *qp, const struct spx_qp_path *path);
/* Ready-to-receive to ready-to-send. */
void spx_qp_start(struct spx_qp *qp, u32 psn);
void spx_qp_set_limits(struct spx_qp *qp, const struct spx_qp_limits *limits);
/* To the error state: completes all requests as SPX_FLUSHED, without failed(). */
void spx_qp_flush(struct spx_qp *qp);
/* Back to the reset state: forgets all requests, and numbers them from 0 again. */
void spx_qp_reset(struct spx_qp *qp);

/*
 * Requests are numbered in the order of posting, modulo 2^32. The caller keeps
 * within the depth, and posts only when ready to send or after failing, when
 * the request is flushed at once. @av is for UD. May be called from place() and
 * complete(), for any QP of the same host.
 */
void spx_qp_post(struct spx_qp *qp, const struct spx_request *request, const struct spx_av *av);

/* A UD QP hears what this host sends to @group, until it is destroyed. -EEXIST if it does. */
int spx_qp_join(struct spx_qp *qp, struct spx_ip group);
/* -ENOENT if it had not joined. */
int spx_qp_leave(struct spx_qp *qp, struct spx_ip group);

enum spx_transport_counter {
	SPX_OUT_OF_SEQUENCE,	/* requests that came early */
	SPX_DUPLICATE_REQUESTS,
	SPX_SEQUENCE_NAKS,	/* received, selective ones too */
	SPX_IMPLIED_NAKS,	/* times that responses were found missing */
	SPX_RNR_NAKS,		/* received */
	SPX_ACK_TIMEOUTS,
	SPX_TAIL_PROBES,
	SPX_CNPS_IGNORED,
	SPX_ICRC_ERRORS,
	SPX_TRANSPORT_COUNTER_COUNT
};

/* Only reads, so it need not be serialised. */
u64 spx_transport_counter(struct spx_node *host, enum spx_transport_counter id);

/* Unicast packets of QPs, those that turn round in the NIC too. */
struct spx_rdma_traffic {
	u64 packets;
	u64 bytes;
};

struct spx_nic_counters {
	struct spx_rdma_traffic rx;
	struct spx_rdma_traffic tx;
	u64 buffer_discards[SPX_CLASSES];	/* arrivals that a stalled NIC had no room for */
};

/* As above. */
void spx_nic_counters(struct spx_node *host, struct spx_nic_counters *counters);

#endif /* SPX_MODEL_RDMA_H */
