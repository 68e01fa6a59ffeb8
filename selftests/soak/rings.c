// SPDX-License-Identifier: GPL-2.0
/*
 * An unprivileged process writes its rings by hand. Most requests are right, so
 * that traffic flows; some have one field changed, and a second thread changes
 * rings while the kernel reads them. Root's traffic on the same NICs must not
 * notice, although the fuzzer knows its keys, addresses and QP numbers.
 *
 * The seed fixes the choices, but not how the threads and the fabric interleave.
 */
#include <pthread.h>
#include <stdatomic.h>

#define BUFFER_SIZE	(64 << 10)

#include "selftests/soak/user.h"

#define SECONDS		600
#define LEAST_ROUNDS	300
#define MEMLOCK		(8 << 20)
#define PAIRS		8
#define MAX_BURST	12
#define PAGE		4096
#define ATOMIC_WRITE	15
#define STATUSES	(IBV_WC_GENERAL_ERR + 1)

/* A NIC's arena has these, each in an area of its own with guard bytes on both sides. */
enum region { WRITABLE, PAGED, READ_ONLY, OTHER_PD, REGIONS };

#define AREA		(40 << 10)
#define REGION_START	1000
#define REGION_SIZE	(AREA - 2 * REGION_START)
#define ARENA_SIZE	((size_t)REGIONS * AREA)

struct nic {
	struct end end;
	struct ibv_pd *other_pd;
	uint8_t *arena;
	uint8_t original[ARENA_SIZE];
	struct ibv_mr *regions[REGIONS];
	struct ibv_mw *windows[2];
	uint32_t ah_numbers[2];		/* to each NIC */
};

struct side {
	struct nic *nic;
	struct end end;
	struct ring sq, rq, cq;
	uint32_t sq_index, rq_index, cq_index;
	uint32_t max_sge;
};

struct pair {
	struct side sides[2];
	enum ibv_qp_type type;
	bool broken;
};

struct bystander {
	atomic_bool ready, stop;
	atomic_long messages;
	struct {
		uint32_t qpn, key;
		uint64_t address;
	} ends[2];
};

static struct {
	long rounds, sends, receives, mutations, connections, creations, events;
	atomic_long scribbles;
	long statuses[STATUSES];
	long successes[IBV_QPT_UD + 1];
	long failures[IBV_QPT_UD + 1];
	uint64_t opcodes;		/* of the completions that were successes */
} counts;

static const uint64_t secret = 0x3d771ba10fe7c25e;
static struct nic nics[2];
static struct pair pairs[PAIRS];
static struct bystander *bystander;
static __thread unsigned short dice[3];

/* The pair that the second thread is to work on, if any. It has the lock while it does. */
static struct pair *_Atomic raced;
static pthread_mutex_t race_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t race_starts = PTHREAD_COND_INITIALIZER;

static uint32_t below(uint32_t limit)
{
	return (uint32_t)jrand48(dice) % limit;
}

static bool one_in(uint32_t count)
{
	return !below(count);
}

static void seed_dice(unsigned short thread)
{
	dice[0] = thread;
	dice[1] = soak_seed();
	dice[2] = soak_seed() >> 16;
}

/* The bystander */

static void fill_with_secrets(uint8_t *bytes, size_t length, uint64_t serial)
{
	for (size_t i = 0; i + 2 * sizeof(serial) <= length; i += 2 * sizeof(serial), serial++) {
		memcpy(bytes + i, &secret, sizeof(secret));
		memcpy(bytes + i + sizeof(secret), &serial, sizeof(serial));
	}
}

static bool both_hold(const uint8_t *expected)
{
	return !memcmp(a.buffer, expected, BUFFER_SIZE) && !memcmp(b.buffer, expected, BUFFER_SIZE);
}

/* Moves the first half of one buffer to the other. The second halves stay empty. */
static bool move_and_verify(long number)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	static uint8_t expected[BUFFER_SIZE];
	struct ibv_sge sge = piece(&a, 0, BUFFER_SIZE / 2), room = piece(&b, 0, BUFFER_SIZE / 2);
	struct ibv_send_wr wr = request(opcodes[number % 3], &sge, 1, &b);

	/* Nothing has touched them since the last time. */
	if (!both_hold(expected))
		return false;
	fill_with_secrets(expected, sge.length, number << 16);
	memcpy(wr.opcode == IBV_WR_RDMA_READ ? b.buffer : a.buffer, expected, sge.length);
	if (wr.opcode == IBV_WR_SEND && post_receive(&b, 0, &room, 1))
		return false;
	if (post(&a, &wr) || completion_within(&a, PATIENCE_MS * slowdown()) != IBV_WC_SUCCESS)
		return false;
	if (wr.opcode == IBV_WR_SEND && (completion(&b) || b.wc.byte_len != sge.length))
		return false;
	return both_hold(expected);
}

static bool stand_by(void)
{
	if (!open_own_end(&a, 0) || !open_own_end(&b, 1) || !create_qp(&a, IBV_QPT_RC) ||
	    !create_qp(&b, IBV_QPT_RC) || !connect_ends(&a, &b))
		return false;
	for (int i = 0; i < 2; i++) {
		const struct end *end = i ? &b : &a;

		bystander->ends[i].qpn = end->qp->qp_num;
		bystander->ends[i].key = end->mr->rkey;
		bystander->ends[i].address = (uintptr_t)end->buffer;
	}
	bystander->ready = true;

	while (!bystander->stop) {
		if (!move_and_verify(bystander->messages))
			return false;
		bystander->messages++;
		usleep(20000 * slowdown());
	}
	return state_of(&a) == IBV_QPS_RTS && state_of(&b) == IBV_QPS_RTS;
}

/* The fuzzer's objects */

static uint8_t *region_start(const struct nic *nic, enum region region)
{
	return nic->arena + (size_t)region * AREA + REGION_START;
}

static bool register_region(struct nic *nic, enum region region)
{
	static const int access[REGIONS] = {
		[WRITABLE] = ALL_ACCESS,
		[PAGED] = ALL_ACCESS | IBV_ACCESS_ON_DEMAND,
		[READ_ONLY] = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_MW_BIND,
		[OTHER_PD] = ALL_ACCESS,
	};

	nic->regions[region] = ibv_reg_mr(region == OTHER_PD ? nic->other_pd : nic->end.pd,
					  region_start(nic, region), REGION_SIZE, access[region]);
	return nic->regions[region];
}

static bool make_windows(struct nic *nic)
{
	nic->windows[0] = ibv_alloc_mw(nic->end.pd, IBV_MW_TYPE_1);
	nic->windows[1] = ibv_alloc_mw(nic->end.pd, IBV_MW_TYPE_2);
	return nic->windows[0] && nic->windows[1];
}

static bool open_arena(struct nic *nic, int index)
{
	if (!open_own_end(&nic->end, index) ||
	    fcntl(nic->end.context->async_fd, F_SETFL, O_NONBLOCK))
		return false;
	nic->other_pd = ibv_alloc_pd(nic->end.context);
	nic->arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	if (!nic->other_pd || nic->arena == MAP_FAILED)
		return false;

	/* Whatever the fuzzer may not read is secret. */
	fill_with_secrets(nic->arena, ARENA_SIZE, 0);
	for (enum region region = 0; region < REGIONS; region++) {
		if (region != OTHER_PD)
			fill(region_start(nic, region), REGION_SIZE, region);
		if (!register_region(nic, region))
			return false;
	}
	memcpy(nic->original, nic->arena, ARENA_SIZE);
	return make_windows(nic);
}

/* A NIC numbers its address handles from 1, and only the fuzzer has any. */
static bool make_address_handles(struct nic *nic)
{
	for (int i = 0; i < 2; i++) {
		struct ibv_ah_attr path = path_to(&nics[i].end);

		if (!ibv_create_ah(nic->end.pd, &path))
			return false;
		nic->ah_numbers[i] = i + 1;
	}
	return true;
}

static bool is_intact(const struct nic *nic)
{
	size_t checked = 0;

	for (enum region region = WRITABLE; region <= PAGED; region++) {
		const uint8_t *start = region_start(nic, region);
		size_t offset = start - nic->arena;

		if (memcmp(nic->arena + checked, nic->original + checked, offset - checked) != 0 ||
		    memmem(start, REGION_SIZE, &secret, sizeof(secret)))
			return false;
		checked = offset + REGION_SIZE;
	}
	return !memcmp(nic->arena + checked, nic->original + checked, ARENA_SIZE - checked);
}

static bool destroy_side(struct side *side)
{
	struct end *end = &side->end;

	return !end->qp || (!ibv_destroy_qp(end->qp) && !ibv_destroy_cq(end->cq) &&
			    (!end->srq || !ibv_destroy_srq(end->srq)));
}

static bool create_side(struct side *side, struct nic *nic, enum ibv_qp_type type)
{
	uint32_t depth = one_in(8) ? below(4) : 15 + below(50), max_sge = 1 << below(6);
	struct ibv_srq_init_attr shared = { .attr = { depth + 1, max_sge } };
	struct ibv_qp_init_attr init = {
		.cap = { depth, depth, max_sge, max_sge, below(2) * below(1025) },
		.qp_type = type,
		.sq_sig_all = one_in(4),
	};
	struct end *end = &side->end;

	*side = (struct side) { .nic = nic, .end = nic->end, .max_sge = max_sge };
	end->cq = ibv_create_cq(end->context, one_in(16) ? 3 : 255, NULL, NULL, 0);
	side->cq = last_ring;
	end->srq = one_in(3) ? ibv_create_srq(end->pd, &shared) : NULL;
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	init.srq = end->srq;
	end->qp = end->cq ? ibv_create_qp(end->pd, &init) : NULL;
	side->rq = ring_before;
	side->sq = last_ring;
	return end->qp;
}

static bool create_pair(struct pair *pair)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_RC, IBV_QPT_UD };
	int first = below(2), second = one_in(4) ? first : !first;

	counts.creations++;
	pair->type = types[(pair - pairs) % ARRAY_SIZE(types)];
	return destroy_side(&pair->sides[0]) && destroy_side(&pair->sides[1]) &&
	       create_side(&pair->sides[0], &nics[first], pair->type) &&
	       create_side(&pair->sides[1], &nics[second], pair->type);
}

/* Now and then it takes the bystander's QP for its peer, with a PSN that the bystander expects. */
static bool connect_side(struct side *side, const struct side *peer)
{
	struct ibv_qp theirs = { .qp_num = bystander->ends[peer->nic - nics].qpn };
	struct end far = peer->end;

	if (one_in(32))
		far.qp = &theirs;
	side->sq_index = 0;
	if (!side->end.srq)
		side->rq_index = 0;
	/* A bad request of the last connection may arrive between RTR and RTS, and end this one. */
	return connect_end(&side->end, &far, one_in(4) ? FOREVER : below(3)) ||
	       state_of(&side->end) == IBV_QPS_ERR;
}

static bool repair(struct pair *pair)
{
	if ((!pair->type || one_in(4)) && !create_pair(pair))
		return false;
	counts.connections++;
	pair->broken = false;
	ack_timeout = 8 + below(3);
	return connect_side(&pair->sides[0], &pair->sides[1]) &&
	       connect_side(&pair->sides[1], &pair->sides[0]);
}

/* Requests */

static uint32_t any_key(void)
{
	const struct nic *nic = &nics[below(2)];

	if (one_in(4))
		return bystander->ends[below(2)].key;
	return one_in(4) ? nic->windows[below(2)]->rkey : nic->regions[below(REGIONS)]->rkey;
}

static uint32_t odd_word(uint32_t old)
{
	static const uint32_t edges[] = {
		0, 1, 8, 32, 33, 1024, 1025, PAGE, PAGE + 1, REGION_SIZE, REGION_SIZE + 1, 1U << 24,
		1U << 30, (1U << 30) + 1, INT32_MAX, 1U << 31, UINT32_MAX - 7, UINT32_MAX,
	};

	switch (below(6)) {
	case 0:
		return old ^ 1U << below(32);
	case 1:
		return old + below(33) - 16;
	case 2:
		return below(20);
	case 3:
		return jrand48(dice);
	default:
		return edges[below(ARRAY_SIZE(edges))];
	}
}

static uint64_t odd_address(uint64_t old)
{
	switch (below(5)) {
	case 0:
		return bystander->ends[below(2)].address;
	case 1:
		return (uintptr_t)nics[below(2)].arena + below(ARENA_SIZE);
	case 2:
		return old + below(2 * PAGE) - PAGE;
	case 3:
		return 0xffffffff81000000;	/* the kernel's text */
	default:
		return (uint64_t)odd_word(old >> 32) << 32 | odd_word(old);
	}
}

static void change_word(volatile __u32 *word)
{
	*word = odd_word(*word);
}

/* The list of buffers, which sends and receives share. There is room for @max_sge. */
static void mutate_buffers(volatile struct rxe_dma_info *dma, uint32_t max_sge)
{
	volatile struct rxe_sge *sge = &dma->sge[one_in(2) ? 0 : below(max_sge)];

	switch (below(5)) {
	case 0:
		change_word(&dma->num_sge);
		break;
	case 1:
		change_word(&dma->length);
		break;
	case 2:
		change_word(&sge->length);
		break;
	case 3:
		sge->lkey = one_in(4) ? odd_word(sge->lkey) : any_key();
		break;
	default:
		sge->addr = odd_address(sge->addr);
	}
}

static void mutate_send(volatile struct rxe_send_wqe *wqe, uint32_t max_sge)
{
	volatile struct rxe_send_wr *wr = &wqe->wr;
	volatile __u32 *keys[] = {
		&wr->ex.invalidate_rkey, &wr->wr.rdma.rkey, &wr->wr.atomic.rkey, &wr->wr.mw.mr_lkey,
		&wr->wr.mw.mw_rkey,
	};

	switch (below(10)) {
	case 0:
		change_word(&wr->opcode);
		break;
	case 1:
		change_word(&wr->send_flags);
		break;
	case 2:
		*keys[below(ARRAY_SIZE(keys))] = any_key();
		break;
	case 3:
		wr->wr.rdma.remote_addr = odd_address(wr->wr.rdma.remote_addr);
		break;
	case 4:
		/* Any word up to the end of a bind, and so also those of an address. */
		change_word((volatile __u32 *)&wr->wr + below(sizeof(wr->wr.mw) / sizeof(__u32)));
		break;
	default:
		mutate_buffers(&wqe->dma, max_sge);
	}
}

/* A range that is right, often at its region's very end. */
static struct rxe_sge any_range(const struct nic *nic, uint32_t length, bool written)
{
	enum region region = one_in(8) ? PAGED : !written && one_in(4) ? READ_ONLY : WRITABLE;
	uint32_t offset = one_in(4) ? REGION_SIZE - length : below(REGION_SIZE - length + 1);

	return (struct rxe_sge) { (uintptr_t)region_start(nic, region) + offset, length,
				  nic->regions[region]->lkey };
}

static void describe_buffers(const struct side *side, struct rxe_dma_info *dma, uint32_t length,
			     bool written)
{
	/* Never read back: the second thread may be changing the ring. */
	uint32_t count = one_in(2) ? 1 : 1 + below(side->max_sge);

	dma->length = length;
	dma->num_sge = count;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t share = i + 1 < count ? below(length + 1) : length;

		dma->sge[i] = any_range(side->nic, share, written);
		length -= share;
	}
}

static void describe_bind(const struct nic *nic, struct rxe_send_wr *wr)
{
	struct rxe_sge range = any_range(nic, 1 + below(REGION_SIZE), false);

	wr->wr.mw.addr = range.addr;
	wr->wr.mw.length = range.length;
	wr->wr.mw.mr_lkey = range.lkey;
	wr->wr.mw.mw_rkey = nic->windows[one_in(4)]->rkey;
	wr->wr.mw.rkey = wr->wr.mw.mw_rkey;
	wr->wr.mw.access = one_in(2) ? IBV_ACCESS_REMOTE_READ : REMOTE_ACCESS;
}

static void describe_send(const struct side *side, const struct side *peer, enum ibv_qp_type type,
			  struct rxe_send_wqe *wqe)
{
	/* UD has the first two, and UC the first six. */
	static const uint8_t opcodes[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_BIND_MW, IBV_WR_LOCAL_INV, IBV_WR_RDMA_READ, IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_SEND_WITH_INV,
		ATOMIC_WRITE,
	};
	uint32_t opcode = opcodes[below(type == IBV_QPT_UD ? 2 : type == IBV_QPT_UC ? 6 :
					ARRAY_SIZE(opcodes))];
	bool atomic = opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	bool fetches = atomic || opcode == IBV_WR_RDMA_READ;
	bool word = atomic || opcode == ATOMIC_WRITE;
	uint32_t length = word ? 8 : below(type == IBV_QPT_UD ? PAGE : 1 << below(16));
	struct rxe_sge far = any_range(peer->nic, length, opcode != IBV_WR_RDMA_READ);
	const struct side *invalidator = opcode == IBV_WR_LOCAL_INV ? side : peer;
	struct rxe_send_wr *wr = &wqe->wr;

	if (word)
		far.addr &= ~7ULL;
	if (one_in(32))
		far.lkey = peer->nic->windows[below(2)]->rkey;
	*wr = (struct rxe_send_wr) {
		.opcode = opcode,
		.send_flags = below(8) | (one_in(2) ? IBV_SEND_SIGNALED : 0),
		.ex.invalidate_rkey = invalidator->nic->windows[1]->rkey,
		.wr.rdma = { far.addr, far.lkey },
	};
	describe_buffers(side, &wqe->dma, length, fetches);
	if (!fetches && length <= side->max_sge * sizeof(far) && one_in(2))
		wr->send_flags |= IBV_SEND_INLINE;
	if (atomic)
		wr->wr.atomic.rkey = far.lkey;
	if (opcode == IBV_WR_BIND_MW)
		describe_bind(side->nic, wr);
	if (type == IBV_QPT_UD) {
		wr->wr.ud.remote_qpn = peer->end.qp->qp_num;
		wr->wr.ud.remote_qkey = QKEY;
		wr->wr.ud.ah_num = side->nic->ah_numbers[peer->nic - nics];
	}
}

static bool has_room(const struct ring *ring, uint32_t index)
{
	return (ring->shared->consumer_index - index - 1) & ring->mask;
}

static void publish(const struct ring *ring, uint32_t index)
{
	__atomic_store_n(&ring->shared->producer_index, index & ring->mask, __ATOMIC_RELEASE);
}

static void write_receives(struct side *side, int count, int odds)
{
	for (; count && has_room(&side->rq, side->rq_index); count--, counts.receives++) {
		struct rxe_recv_wqe *wqe = slot_of(&side->rq, side->rq_index++);

		describe_buffers(side, &wqe->dma, one_in(64) ? below(PAGE) : 1 << 15, true);
		for (; one_in(odds); counts.mutations++)
			mutate_buffers(&wqe->dma, side->max_sge);
	}
	publish(&side->rq, side->rq_index);
}

static void write_sends(struct pair *pair, int from, int count, int odds)
{
	struct side *side = &pair->sides[from];

	for (; count && has_room(&side->sq, side->sq_index); count--, counts.sends++) {
		struct rxe_send_wqe *wqe = slot_of(&side->sq, side->sq_index++);

		describe_send(side, &pair->sides[!from], pair->type, wqe);
		for (; one_in(odds); counts.mutations++)
			mutate_send(wqe, side->max_sge);
	}
	publish(&side->sq, side->sq_index);
}

/* A QP that is not ready to send refuses, and nothing else may. */
static bool ring_doorbell(const struct side *side)
{
	struct ib_uverbs_post_send_resp response;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t response;
		uint32_t qp_handle, wr_count, sge_count, wqe_size;
	} command = {
		{ IB_USER_VERBS_CMD_POST_SEND, sizeof(command) / 4, sizeof(response) / 4 },
		(uintptr_t)&response, side->end.qp->handle, 0, 0, sizeof(struct ibv_send_wr),
	};

	return write(side->end.context->cmd_fd, &command, sizeof(command)) > 0 || errno == EINVAL;
}

/* The second thread */

static void mutate_header(const struct ring *ring)
{
	volatile struct rxe_queue_buf *shared = ring->shared;
	volatile __u32 *words[] = {
		&shared->producer_index, &shared->consumer_index, &shared->index_mask,
		&shared->log2_elem_size,
	};

	change_word(words[below(ARRAY_SIZE(words))]);
}

/* A field flickers, so that code which reads it twice would see two values. */
static void flicker(volatile __u32 *word)
{
	uint32_t right = *word, wrong = odd_word(right);

	for (int i = 0; i < 500; i++) {
		*word = wrong;
		*word = right;
	}
}

static void scribble(const struct side *side)
{
	struct rxe_send_wqe *send = slot_of(&side->sq, side->sq.shared->consumer_index + below(8));
	struct rxe_recv_wqe *receive = slot_of(&side->rq,
					       side->rq.shared->consumer_index + below(2));
	struct rxe_dma_info *dma = one_in(2) ? &send->dma : &receive->dma;
	const struct ring *rings[] = { &side->sq, &side->rq, &side->cq };
	volatile __u32 *words[] = {
		&dma->num_sge, &dma->length, &dma->sge[0].length, &dma->sge[0].lkey,
		&send->wr.opcode, &send->wr.send_flags,
	};

	if (one_in(16))
		mutate_header(rings[below(ARRAY_SIZE(rings))]);
	else if (one_in(8))
		mutate_send(send, side->max_sge);
	else if (one_in(8))
		mutate_buffers(&receive->dma, side->max_sge);
	else
		flicker(words[below(ARRAY_SIZE(words))]);
}

static void *race(void *unused)
{
	seed_dice(2);
	pthread_mutex_lock(&race_lock);
	for (;;) {
		struct pair *pair = raced;

		if (!pair) {
			pthread_cond_wait(&race_starts, &race_lock);
			continue;
		}
		scribble(&pair->sides[below(2)]);
		if (++counts.scribbles % 16 == 0)
			usleep(100);
	}
	return NULL;
}

static void start_race(struct pair *pair)
{
	pthread_mutex_lock(&race_lock);
	raced = pair;
	pthread_cond_signal(&race_starts);
	pthread_mutex_unlock(&race_lock);
}

static void end_race(void)
{
	raced = NULL;
	pthread_mutex_lock(&race_lock);
	pthread_mutex_unlock(&race_lock);
}

/* A round */

/* False if a completion makes no sense. An entry that has been counted has no QP. */
static bool count_completions(struct pair *pair, struct side *side)
{
	uint32_t end = __atomic_load_n(&side->cq.shared->producer_index, __ATOMIC_ACQUIRE);

	for (; (end - side->cq_index) & side->cq.mask; side->cq_index++) {
		struct ib_uverbs_wc *slot = slot_of(&side->cq, side->cq_index), wc = *slot;
		size_t padding = (1 << side->cq.shift) - sizeof(wc);

		if (!wc.qp_num)
			continue;
		slot->qp_num = 0;
		if (wc.qp_num != side->end.qp->qp_num || wc.status >= STATUSES || wc.vendor_err ||
		    wc.reserved || !is_zero((uint8_t *)(slot + 1), padding))
			return false;
		counts.statuses[wc.status]++;
		(wc.status ? counts.failures : counts.successes)[pair->type]++;
		if (!wc.status)
			counts.opcodes |= 1ULL << (wc.opcode % 32 + wc.opcode / IBV_WC_RECV * 32);
	}
	side->cq.shared->consumer_index = side->cq_index & side->cq.mask;
	return true;
}

static bool resize_cq(struct side *side)
{
	if (ibv_resize_cq(side->end.cq, 1 + below(300)))
		return errno == EINVAL;
	side->cq = last_ring;
	side->cq_index = 0;
	return true;
}

static bool modify_srq(struct side *side)
{
	struct ibv_srq_attr attr = { .max_wr = 1 + below(100), .srq_limit = below(20) };
	int mask = 1 + below(3), err = ibv_modify_srq(side->end.srq, &attr, mask);

	if (!err && mask & IBV_SRQ_MAX_WR) {
		side->rq = last_ring;
		side->rq_index = side->rq.shared->producer_index;
	}
	return !err || err == EINVAL;
}

/* Its windows go first, as they may be bound to it. */
static bool renew_region(struct nic *nic, enum region region)
{
	return !ibv_dealloc_mw(nic->windows[0]) && !ibv_dealloc_mw(nic->windows[1]) &&
	       !ibv_dereg_mr(nic->regions[region]) && register_region(nic, region) &&
	       make_windows(nic);
}

/* Something that a program may do while its requests are under way. */
static bool disturb(struct side *side)
{
	static const enum ibv_qp_state states[] = {
		IBV_QPS_SQD, IBV_QPS_RTS, IBV_QPS_ERR, IBV_QPS_RESET,
	};
	uintptr_t page = roundup((uintptr_t)region_start(side->nic, PAGED), PAGE);

	switch (below(6)) {
	case 0:
		return resize_cq(side);
	case 1:
		return !side->end.srq || modify_srq(side);
	case 2:
		return renew_region(side->nic, below(OTHER_PD));
	case 3:
		return !madvise((void *)page, (1UL + below(7)) * PAGE, MADV_DONTNEED);
	case 4:
		return !ibv_req_notify_cq(side->end.cq, below(2));
	default:
		move_to(&side->end, states[below(ARRAY_SIZE(states))]);
		return true;
	}
}

static bool is_idle(const struct side *side)
{
	return !((side->sq.shared->consumer_index - side->sq_index) & side->sq.mask);
}

/* Requests that take longer go on beside the next rounds, or end with their QP. */
static void wait_a_little(const struct pair *pair)
{
	for (int i = 0; i < 8 * slowdown(); i++) {
		if (is_idle(&pair->sides[0]) && is_idle(&pair->sides[1]))
			return;
		usleep(500);
	}
}

static void drain_events(const struct nic *nic)
{
	struct ibv_async_event event;

	for (; !ibv_get_async_event(nic->end.context, &event); counts.events++)
		ibv_ack_async_event(&event);
}

static void play_round(struct __test_metadata *_metadata, struct pair *pair)
{
	int odds = 4 << below(5), senders = 1 + below(2);
	bool racing = one_in(3);

	if (pair->broken || !pair->type)
		ASSERT_TRUE(repair(pair));
	if (racing)
		start_race(pair);
	for (int from = 0; from < senders; from++) {
		int count = 1 + below(MAX_BURST);

		write_receives(&pair->sides[!from], one_in(16) ? below(count) : count, 2 * odds);
		write_sends(pair, from, count, odds);
		ASSERT_TRUE(ring_doorbell(&pair->sides[from]));
	}
	if (!racing && one_in(4))
		ASSERT_TRUE(disturb(&pair->sides[below(2)]));
	wait_a_little(pair);
	end_race();

	for (struct side *side = pair->sides; side < pair->sides + 2; side++) {
		ASSERT_TRUE(count_completions(pair, side));
		pair->broken |= state_of(&side->end) != IBV_QPS_RTS;
		pair->broken |= !is_idle(side) && one_in(2);
	}
	for (int i = 0; i < 2; i++) {
		drain_events(&nics[i]);
		if (counts.rounds % 8 == 0)
			ASSERT_TRUE(is_intact(&nics[i]));
	}
}

static int kinds_of_status(void)
{
	int kinds = 0;

	for (int status = 0; status < STATUSES; status++) {
		if (!counts.statuses[status])
			continue;
		printf("# %8ld %s\n", counts.statuses[status], ibv_wc_status_str(status));
		kinds++;
	}
	return kinds;
}

static void report(struct __test_metadata *_metadata)
{
	int operations = __builtin_popcountll(counts.opcodes), statuses = kinds_of_status();

	figure("rings: %ld sends and %ld receives; %ld fields changed, and %ld by a second thread",
	       counts.sends, counts.receives, counts.mutations, (long)counts.scribbles);
	figure("rings: %ld rounds on %ld pairs of QPs, connected %ld times, with %ld events",
	       counts.rounds, counts.creations, counts.connections, counts.events);
	figure("rings: the bystander verified %ld messages", (long)bystander->messages);
	figure("rings: %ld successes on RC, %ld on UC and %ld on UD, of %d kinds; %d statuses",
	       counts.successes[IBV_QPT_RC], counts.successes[IBV_QPT_UC],
	       counts.successes[IBV_QPT_UD], operations, statuses);

	/* A fuzzer that is refused at the door would pass too. */
	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		EXPECT_LT(counts.rounds / 10, counts.successes[type]);
		EXPECT_LT(0, counts.failures[type]);
	}
	EXPECT_EQ(10, operations);
	EXPECT_LE(7, statuses);
	EXPECT_LT(0, (long)counts.scribbles);
	EXPECT_LT(3, (long)bystander->messages);
}

TEST(rewritten_rings_harm_nobody_else)
{
	double end = seconds_on(CLOCK_MONOTONIC) + soak_share(SECONDS);
	pthread_t thread;
	int status, alive[2];
	pid_t child;

	bystander = mmap(NULL, sizeof(*bystander), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, bystander);
	/* However this process ends, its pipe closes, and SIGIO ends the bystander. */
	ASSERT_EQ(0, pipe(alive));
	child = fork();
	if (!child)
		_exit(close(alive[1]) || fcntl(alive[0], F_SETOWN, getpid()) ||
		      fcntl(alive[0], F_SETFL, O_ASYNC) || !stand_by());
	for (; !bystander->ready; usleep(10000))
		ASSERT_EQ(0, waitpid(child, &status, WNOHANG));

	seed_dice(1);
	ASSERT_TRUE(become_nobody(MEMLOCK));
	ASSERT_TRUE(open_arena(&nics[0], 0) && open_arena(&nics[1], 1));
	ASSERT_TRUE(make_address_handles(&nics[0]) && make_address_handles(&nics[1]));
	ASSERT_EQ(0, pthread_create(&thread, NULL, race, NULL));
	for (; counts.rounds < LEAST_ROUNDS || seconds_on(CLOCK_MONOTONIC) < end; counts.rounds++)
		play_round(_metadata, &pairs[below(PAIRS)]);

	EXPECT_TRUE(is_intact(&nics[0]) && is_intact(&nics[1]));
	bystander->stop = true;
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	report(_metadata);
}

#define SET	" && spx -f " FABRIC " "

int main(int argc, char **argv)
{
	return run_on_fabric_by(run_soak, argc, argv,
				OPEN_NICS SET "link set h0:p0 loss 0.5%"
				SET "link set leaf0:swp2 length 500m"
				SET "host set h1 placement direct");
}
