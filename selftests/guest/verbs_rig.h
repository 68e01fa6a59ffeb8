/* SPDX-License-Identifier: GPL-2.0 */
/* For verbs.c: a QP on each of two hosts, both driven by one process. */
#ifndef SPX_SELFTESTS_VERBS_RIG_H
#define SPX_SELFTESTS_VERBS_RIG_H

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>

#include "kselftest_harness.h"

#define FABRIC		"verbs"
#define GID_INDEX	3
#define BUFFER_SIZE	(1 << 20)
#define DEPTH		63
#define MAX_SGE		8
#define MAX_INLINE	256
#define QKEY		0x11223344
#define GRH_SIZE	40
#define PATIENCE_MS	15000
#define NO_COMPLETION	(-1)
#define NO_EVENT	(-1)
#define FOREVER		7
#define ALL_ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

/* 4.096 us times 2 to this power; 0 waits for ever. */
static int ack_timeout = 12;

struct end {
	struct ibv_context *context;
	union ibv_gid gid;
	struct ibv_pd *pd;
	uint8_t *buffer;
	struct ibv_mr *mr;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_wc wc;	/* the last one polled */
};

static bool run_spx(const char *arguments)
{
	char command[256];

	snprintf(command, sizeof(command), "spx %s", arguments);
	/* NOLINTNEXTLINE(cert-env33-c): the commands are our own */
	return !system(command);
}

static void fill(uint8_t *bytes, size_t length, unsigned int seed)
{
	uint64_t state = seed;

	for (size_t i = 0; i < length; i += sizeof(state)) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		memcpy(bytes + i, &state, length - i < sizeof(state) ? length - i : sizeof(state));
	}
}

static struct ibv_context *open_nic(const char *host)
{
	struct ibv_context *context = NULL;
	struct ibv_device **devices;
	char path[64];
	int fd, err;

	snprintf(path, sizeof(path), "/run/netns/" FABRIC "-%s", host);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return NULL;
	err = setns(fd, CLONE_NEWNET);
	close(fd);
	devices = err ? NULL : ibv_get_device_list(NULL);
	if (!devices)
		return NULL;
	if (devices[0])
		context = ibv_open_device(devices[0]);
	ibv_free_device_list(devices);
	return context;
}

/* All of an end but its QP. The process's exit frees it. */
static bool open_end(struct end *end, const char *host)
{
	int home = open("/proc/self/ns/net", O_RDONLY);

	end->context = open_nic(host);
	if (home < 0 || setns(home, CLONE_NEWNET) || close(home) || !end->context)
		return false;

	end->buffer = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	end->pd = ibv_alloc_pd(end->context);
	end->channel = ibv_create_comp_channel(end->context);
	if (end->buffer == MAP_FAILED || !end->pd || !end->channel)
		return false;
	end->mr = ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, ALL_ACCESS);
	end->cq = ibv_create_cq(end->context, 2 * DEPTH, NULL, end->channel, 0);
	return end->mr && end->cq && !ibv_query_gid(end->context, 1, GID_INDEX, &end->gid);
}

static bool create_qp(struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex init = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { DEPTH, DEPTH, MAX_SGE, MAX_SGE, MAX_INLINE },
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = end->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};

	end->qp = ibv_create_qp_ex(end->context, &init);
	return end->qp;
}

static int move_to(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return ibv_modify_qp(end->qp, &attr, IBV_QP_STATE);
}

static int state_of(struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	return ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init) ? -1 : (int)attr.qp_state;
}

/* A hop limit of 1 would not cross a leaf: the route's must replace it. */
static struct ibv_ah_attr path_to(const struct end *peer)
{
	return (struct ibv_ah_attr) {
		.grh = { .dgid = peer->gid, .sgid_index = GID_INDEX, .hop_limit = 1 },
		.is_global = 1,
		.port_num = 1,
	};
}

/* From any state to ready-to-send. */
static bool connect_end(struct end *end, const struct end *peer, int rnr_retries)
{
	static const int rc_masks[] = {
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		IBV_QP_MAX_QP_RD_ATOMIC,
	};
	static const int ud_masks[] = {
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN,
	};
	const int *masks = end->qp->qp_type == IBV_QPT_RC ? rc_masks : ud_masks;
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ALL_ACCESS,
		.ah_attr = path_to(peer),
		.path_mtu = IBV_MTU_4096,
		.dest_qp_num = peer->qp->qp_num,
		/* So that they wrap. */
		.rq_psn = 0xfffff0,
		.sq_psn = 0xfffff0,
		.max_dest_rd_atomic = 16,
		.max_rd_atomic = 16,
		.min_rnr_timer = 12,
		.timeout = ack_timeout,
		.retry_cnt = 7,
		.rnr_retry = rnr_retries,
	};

	if (move_to(end, IBV_QPS_RESET))
		return false;
	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++) {
		if (ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | *masks++))
			return false;
	}
	return true;
}

static bool connect_ends(struct end *a, struct end *b)
{
	return connect_end(a, b, FOREVER) && connect_end(b, a, FOREVER);
}

static struct ibv_sge piece(const struct end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge) { (uintptr_t)end->buffer + offset, length, end->mr->lkey };
}

/* A signaled request. For RDMA it names the start of @peer's buffer. */
static struct ibv_send_wr request(enum ibv_wr_opcode opcode, struct ibv_sge *sge, int count,
				  const struct end *peer)
{
	return (struct ibv_send_wr) {
		.opcode = opcode,
		.sg_list = sge,
		.num_sge = count,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)peer->buffer, peer->mr->rkey },
	};
}

static int post(struct end *end, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	return ibv_post_send(end->qp, wr, &bad);
}

static int post_receive(struct end *end, uint64_t id, struct ibv_sge *sge, int count)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = sge, .num_sge = count }, *bad;

	return ibv_post_recv(end->qp, &wr, &bad);
}

/* The status of the next completion, which is left in @end->wc. */
static int completion_within(struct end *end, int ms)
{
	for (; !ibv_poll_cq(end->cq, 1, &end->wc); ms--) {
		if (!ms)
			return NO_COMPLETION;
		usleep(1000);
	}
	return end->wc.status;
}

static int completion(struct end *end)
{
	return completion_within(end, PATIENCE_MS);
}

static int execute(struct end *end, struct ibv_send_wr *wr)
{
	return post(end, wr) ? NO_COMPLETION : completion(end);
}

static bool readable(int fd, int ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return poll(&entry, 1, ms) == 1;
}

static int next_event(struct end *end)
{
	struct ibv_async_event event;

	if (!readable(end->context->async_fd, PATIENCE_MS) ||
	    ibv_get_async_event(end->context, &event))
		return NO_EVENT;
	ibv_ack_async_event(&event);
	return event.event_type;
}

#endif /* SPX_SELFTESTS_VERBS_RIG_H */
