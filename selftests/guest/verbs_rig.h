/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For the verbs tests: QPs on two hosts on different leaves, all driven by one
 * process. A is the requester, and B the responder.
 */
#ifndef SPX_SELFTESTS_VERBS_RIG_H
#define SPX_SELFTESTS_VERBS_RIG_H

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>

#include "selftests/guest/harness.h"

#define FABRIC		"verbs"
#define GID_INDEX	3
#ifndef BUFFER_SIZE
#define BUFFER_SIZE	(1 << 20)
#endif
#define DEPTH		63
#define MAX_SGE		8
#define MAX_GAP		5000
#define MAX_INLINE	256
#define QKEY		0x11223344
#define GRH_SIZE	40
#define PATIENCE_MS	15000
#define NO_COMPLETION	(-1)
#define NO_EVENT	(-1)
#define FOREVER		7
#define REMOTE_ACCESS	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
			 IBV_ACCESS_REMOTE_ATOMIC)
#define ALL_ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | REMOTE_ACCESS)

/* 4.096 us times 2 to this power; 0 waits for ever. */
static int ack_timeout = 12;
static int gid_index = GID_INDEX;
static enum ibv_mtu path_mtu = IBV_MTU_4096;

struct end {
	struct ibv_context *context;
	union ibv_gid gid;
	struct ibv_pd *pd;
	uint8_t *buffer;
	struct ibv_mr *mr;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_srq *srq;	/* if set, create_qp() uses it */
	struct ibv_qp *qp;
	struct ibv_wc wc;	/* the last one polled */
};

static struct end a, b;

static inline bool run_spx(const char *arguments)
{
	char command[384];

	snprintf(command, sizeof(command), "spx %s", arguments);
	/* NOLINTNEXTLINE(cert-env33-c): the commands are our own */
	return !system(command);
}

/* One of @host's hw_counters, or -1. */
static inline long counter(const char *host, const char *name)
{
	char text[256];
	FILE *output;
	bool read;

	snprintf(text, sizeof(text), "spx -f " FABRIC " exec %s sh -c 'cat %s/%s'", host,
		 "/sys/class/infiniband/*/ports/1/hw_counters", name);
	/* NOLINTNEXTLINE(cert-env33-c): as above */
	output = popen(text, "r");
	if (!output)
		return -1;
	read = fgets(text, sizeof(text), output);
	return !pclose(output) && read ? strtol(text, NULL, 10) : -1;
}

static inline void fill(uint8_t *bytes, size_t length, unsigned int seed)
{
	uint64_t state = seed;

	for (size_t i = 0; i < length; i += sizeof(state)) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		memcpy(bytes + i, &state, length - i < sizeof(state) ? length - i : sizeof(state));
	}
}

static inline struct ibv_context *open_nic(const char *host)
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

/* For an end that has only its context. */
static inline bool furnish_end(struct end *end)
{
	end->buffer = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	end->pd = ibv_alloc_pd(end->context);
	end->channel = ibv_create_comp_channel(end->context);
	if (end->buffer == MAP_FAILED || !end->pd || !end->channel)
		return false;
	end->mr = ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, ALL_ACCESS);
	end->cq = ibv_create_cq(end->context, 2 * DEPTH, NULL, end->channel, 0);
	return end->mr && end->cq && !ibv_query_gid(end->context, 1, gid_index, &end->gid);
}

/* All of an end but its QP. The process's exit frees it. */
static inline bool open_end(struct end *end, const char *host)
{
	int home = open("/proc/self/ns/net", O_RDONLY);

	end->context = open_nic(host);
	return home >= 0 && !setns(home, CLONE_NEWNET) && !close(home) && end->context &&
	       furnish_end(end);
}

static inline bool create_qp(struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex init = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.srq = end->srq,
		.cap = { DEPTH, DEPTH, MAX_SGE, MAX_SGE, MAX_INLINE },
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = end->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND |
				  (type == IBV_QPT_RC ? IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD : 0),
	};

	end->qp = ibv_create_qp_ex(end->context, &init);
	return end->qp;
}

static inline int move_to(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return ibv_modify_qp(end->qp, &attr, IBV_QP_STATE);
}

static inline int state_of(struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	return ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init) ? -1 : (int)attr.qp_state;
}

/* A hop limit of 1 would not cross a leaf: the route's must replace it. */
static inline struct ibv_ah_attr path_to(const struct end *peer)
{
	return (struct ibv_ah_attr) {
		.grh = { .dgid = peer->gid, .sgid_index = gid_index, .hop_limit = 1 },
		.is_global = 1,
		.port_num = 1,
	};
}

/* From any state to ready-to-send. */
static inline bool connect_end(struct end *end, const struct end *peer, int rnr_retries)
{
	static const int rc_masks[] = {
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		IBV_QP_MAX_QP_RD_ATOMIC,
	};
	static const int uc_masks[] = {
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN, IBV_QP_SQ_PSN,
	};
	static const int ud_masks[] = {
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN,
	};
	const int *masks = end->qp->qp_type == IBV_QPT_RC ? rc_masks :
			   end->qp->qp_type == IBV_QPT_UC ? uc_masks : ud_masks;
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = REMOTE_ACCESS,
		.ah_attr = path_to(peer),
		.path_mtu = path_mtu,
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
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		attr.qp_state = state;
		if (ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | *masks++))
			return false;
	}
	return true;
}

static inline bool connect_ends(struct end *one, struct end *other)
{
	return connect_end(one, other, FOREVER) && connect_end(other, one, FOREVER);
}

static inline struct ibv_sge piece(const struct end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge) { (uintptr_t)end->buffer + offset, length, end->mr->lkey };
}

/* A signaled request. For RDMA it names the start of @peer's buffer. */
static inline struct ibv_send_wr request(enum ibv_wr_opcode opcode, struct ibv_sge *sge, int count,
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

/* A signaled atomic on the word at @offset in @peer's buffer. */
static inline struct ibv_send_wr atomic(enum ibv_wr_opcode opcode, struct ibv_sge *sge,
					const struct end *peer, size_t offset, uint64_t compare_add,
					uint64_t swap)
{
	struct ibv_send_wr wr = request(opcode, sge, 1, peer);

	wr.wr.atomic.remote_addr = (uintptr_t)peer->buffer + offset;
	wr.wr.atomic.rkey = peer->mr->rkey;
	wr.wr.atomic.compare_add = compare_add;
	wr.wr.atomic.swap = swap;
	return wr;
}

/* A signaled SEND to @peer, on a QP of any type. */
static inline struct ibv_send_wr message(const struct end *end, struct ibv_sge *sge, int count,
					 const struct end *peer)
{
	struct ibv_send_wr wr = request(IBV_WR_SEND, sge, count, peer);
	struct ibv_ah_attr path = path_to(peer);

	if (end->qp->qp_type == IBV_QPT_UD) {
		wr.wr.ud.ah = ibv_create_ah(end->pd, &path);
		wr.wr.ud.remote_qpn = peer->qp->qp_num;
		wr.wr.ud.remote_qkey = QKEY;
	}
	return wr;
}

/* What comes before the payload in a receive buffer. */
static inline size_t header_size(const struct end *end)
{
	return end->qp->qp_type == IBV_QPT_UD ? GRH_SIZE : 0;
}

static inline int post(struct end *end, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	return ibv_post_send(end->qp, wr, &bad);
}

static inline int post_receive(struct end *end, uint64_t id, struct ibv_sge *sge, int count)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = sge, .num_sge = count }, *bad;

	return ibv_post_recv(end->qp, &wr, &bad);
}

/* The status of the next completion, which is left in @end->wc. */
static inline int completion_within(struct end *end, int ms)
{
	for (; !ibv_poll_cq(end->cq, 1, &end->wc); ms--) {
		if (!ms)
			return NO_COMPLETION;
		usleep(1000);
	}
	return end->wc.status;
}

static inline int completion(struct end *end)
{
	return completion_within(end, PATIENCE_MS);
}

static inline int execute(struct end *end, struct ibv_send_wr *wr)
{
	return post(end, wr) ? NO_COMPLETION : completion(end);
}

static inline bool readable(int fd, int ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return poll(&entry, 1, ms) == 1;
}

static inline int next_event(struct end *end)
{
	struct ibv_async_event event;

	if (!readable(end->context->async_fd, PATIENCE_MS) ||
	    ibv_get_async_event(end->context, &event))
		return NO_EVENT;
	ibv_ack_async_event(&event);
	return event.event_type;
}

static inline bool set_up_on(const char *host_b, enum ibv_qp_type type)
{
	if (!open_end(&a, "h0") || !open_end(&b, host_b))
		return false;
	fill(a.buffer, BUFFER_SIZE, 1);
	return create_qp(&a, type) && create_qp(&b, type) && connect_ends(&a, &b);
}

static inline bool set_up(enum ibv_qp_type type)
{
	return set_up_on("h1", type);
}

static inline bool is_zero(const uint8_t *bytes, size_t length)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, length - 1);
}

/* Cuts @length bytes into random pieces, some empty, with gaps between. Returns how many. */
static inline int scatter(const struct end *end, size_t offset, struct ibv_sge *sge,
			  uint32_t length)
{
	int count = 1 + random() % MAX_SGE;

	for (int i = 0; i < count; i++) {
		uint32_t share = random() % 4 ? random() % (length + 1) : 0;

		offset += random() % MAX_GAP;
		sge[i] = piece(end, offset, i == count - 1 ? length : share);
		offset += sge[i].length;
		length -= sge[i].length;
	}
	return count;
}

/* What the fabric should do, done with memcpy() on @image, a copy of the memory at @original. */
static inline void expect_transfer(uint8_t *image, const uint8_t *original,
				   const struct ibv_sge *to, const struct ibv_sge *from,
				   int from_count)
{
	uint32_t filled = 0;

	for (int i = 0; i < from_count; i++) {
		for (uint32_t done = 0, run; done < from[i].length; done += run, filled += run) {
			for (; filled == to->length; filled = 0)
				to++;
			run = MIN(from[i].length - done, to->length - filled);
			memcpy(image + (to->addr - (uintptr_t)original) + filled,
			       (uint8_t *)from[i].addr + done, run);
		}
	}
}

/* Has @run run the tests on a new fabric. @rest ends the shell command that adds it. */
static inline int run_on_fabric_by(int (*run)(int argc, char **argv), int argc, char **argv,
				   const char *rest)
{
	char add[320];
	int status;

	snprintf(add, sizeof(add), "fabric add " FABRIC " clos leaves 2 spines 2 hosts 1 %s", rest);
	if (!run_spx(add))
		ksft_exit_fail_msg("cannot add the fabric\n");
	/* The harness exits when it is done. */
	if (!fork())
		return run(argc, argv);
	if (wait(&status) < 0 || !run_spx("fabric del " FABRIC))
		return KSFT_FAIL;
	return WIFEXITED(status) ? WEXITSTATUS(status) : KSFT_FAIL;
}

static inline int run_on_fabric(int argc, char **argv, const char *rest)
{
	return run_on_fabric_by(run_tests, argc, argv, rest);
}

#endif /* SPX_SELFTESTS_VERBS_RIG_H */
