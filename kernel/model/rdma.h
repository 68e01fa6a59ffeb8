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
#define SPX_MAX_READS		128	/* outstanding on one QP */
#define SPX_RNR_RETRY_FOREVER	7

struct spx_qp;

enum spx_qp_type {
	SPX_QP_RC,
	SPX_QP_UD,
	SPX_QP_GSI,		/* UD, with the number SPX_QPN_GSI */
};

enum spx_op {
	SPX_OP_SEND,
	SPX_OP_WRITE,
	SPX_OP_READ,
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
};

#define SPX_MSG_IMMEDIATE	BIT(0)
#define SPX_MSG_SOLICITED	BIT(1)
#define SPX_MSG_FENCE		BIT(2)	/* wait for earlier READs */
#define SPX_MSG_FIRST		BIT(3)	/* these two only in a segment */
#define SPX_MSG_LAST		BIT(4)

/* An address vector. */
struct spx_av {
	u64 dst_mac;		/* 0: whichever port is at the cable's end */
	u32 src;
	u32 dst;
	u32 qpn;
	u16 udp_port;		/* the source port, for ECMP */
	u8 tos;			/* 0: the host's default class. The NIC sets ECT. */
	u8 ttl;
};

struct spx_request {
	u8 op;			/* enum spx_op; only SPX_OP_SEND on UD */
	u8 flags;		/* SPX_MSG_* */
	u8 status;		/* not SPX_OK: fail so when its turn comes */
	u32 length;		/* up to SPX_MAX_MESSAGE; on UD, one packet */
	u32 immediate;		/* opaque */
	u32 key;		/* the remote key; on UD, the Q_Key */
	u64 address;		/* remote */
};

/* One packet's share of a message, handed over in order and exactly once. */
struct spx_segment {
	u8 op;			/* SPX_OP_READ: a response to this QP's request */
	u8 flags;		/* SPX_MSG_* */
	u32 offset;		/* in the message */
	u32 length;
	u32 message_length;
	u32 immediate;
	u32 key;		/* as in the request */
	u64 address;		/* as in the request: add @offset */
	/*
	 * The number of the request: for SEND and WRITE on the @source QP, for
	 * READ on this one. It has not completed.
	 */
	u32 request;
	/*
	 * RC: the owner of the QP at the other end, which has the same
	 * operations. UD: what its snapshot() returned, still the model's.
	 */
	void *source;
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
	 *   segment again if the sender repeats it, and UD drops it.
	 * SPX_REMOTE_*: the requester is told so, and this QP fails.
	 * SPX_LOCAL_*, for READ: the request completes so, and this QP fails.
	 * On UD, any other status drops the datagram and nothing more.
	 */
	enum spx_status (*place)(void *owner, const struct spx_segment *segment);
	/* Whether the peer may READ this range: SPX_OK or SPX_REMOTE_*. */
	enum spx_status (*check_read)(void *owner, u32 key, u64 address, u32 length);
	/* Once for each request, in order, except after spx_qp_reset(). */
	void (*complete)(void *owner, u32 request, enum spx_status status);
	/*
	 * The QP went into error by itself, and its requests are flushed.
	 * @responder: because of a peer's request, not one of its own.
	 */
	void (*failed)(void *owner, enum spx_status status, bool responder);
	/* UD: copies a request's bytes into *@copy. Any other status fails it. */
	enum spx_status (*snapshot)(void *owner, u32 request, void **copy);
	/* Frees a snapshot, perhaps after its QP is gone: see spx_node_forget_copies(). */
	void (*free_copy)(void *copy);
};

/* What an RC QP needs to receive. */
struct spx_qp_path {
	struct spx_av av;
	u32 mtu;		/* payload bytes, a power of two from 256 to 4096 */
	u32 psn;		/* the first expected */
};

/* What a QP needs to send; may change while it does. */
struct spx_qp_limits {
	u64 timeout;		/* for an acknowledgment; 0: none */
	u64 rnr_delay;		/* that this QP, as a responder, asks for */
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
/* Calls no operation. Packets that refer to the QP's memory die with it. */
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
 * within the depth, and posts only when ready to send or in error, where the
 * request is flushed at once. @av is for UD. May be called from place() and
 * complete(), for any QP of the same host.
 */
void spx_qp_post(struct spx_qp *qp, const struct spx_request *request, const struct spx_av *av);

/* Frees the snapshots of this host that are still in the fabric, before its driver goes. */
void spx_node_forget_copies(struct spx_node *host);

#endif /* SPX_MODEL_RDMA_H */
