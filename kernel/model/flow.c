// SPDX-License-Identifier: GPL-2.0
/* A job's flows, as users of the transport. */
#include "kernel/model/job.h"

#define MAX_DEPTH	128		/* as perftest's */
#define DEPTH_BYTES	BIT_ULL(24)	/* of messages, posted ahead */
#define MAX_LONG_DEPTH	8192		/* more, for long links */
/* What an MTU must hold besides the payload, as for any RoCE device. */
#define ROCE_HEADERS	96

static u64 total_messages(const struct spx_connection *conn)
{
	u64 rounds = conn->job->info.settings[SPX_JOB_ROUNDS];

	return rounds ? rounds * conn->flow->messages : ~0ULL;
}

static bool may_open_round(struct spx_connection *conn)
{
	u64 compute = conn->job->info.settings[SPX_JOB_COMPUTE];
	struct spx_wheel *wheel = &conn->job->fabric->wheel;

	if (conn->after ? conn->after->arrived < conn->posted :
			  compute && conn->completed < conn->posted)
		return false;
	if (compute && !conn->computed) {
		if (!spx_timer_pending(&conn->compute_timer))
			spx_timer_start(wheel, &conn->compute_timer, wheel->now + compute);
		return false;
	}
	return true;
}

static void post_messages(struct spx_connection *conn)
{
	const struct spx_flow *flow = conn->flow;

	while (conn->posted - conn->completed < conn->depth &&
	       conn->posted < total_messages(conn) && flow->state == SPX_FLOW_UNFINISHED) {
		u64 index = conn->posted % flow->messages;
		struct spx_request request = {
			.op = SPX_OP_WRITE,
			.length = spx_flow_message_bytes(flow, index),
		};

		if (!index && !may_open_round(conn))
			return;
		if (conn->after && conn->posted >= conn->after->arrived + flow->lead)
			return;
		conn->computed = false;
		conn->posted++;
		spx_qp_post(conn->source, &request, NULL);
	}
}

static void computed(struct spx_timer *timer)
{
	struct spx_connection *conn = container_of(timer, struct spx_connection, compute_timer);

	conn->computed = true;
	post_messages(conn);
}

static void add_sample(struct spx_job *job, u64 elapsed, u32 bytes)
{
	u64 index = (elapsed - 1) / job->info.settings[SPX_JOB_SAMPLE];
	u64 *series;

	if (index >= SPX_MAX_SAMPLES)
		return;
	series = spx_array_reserve(job->fabric->ops, job->series, &job->series_capacity, index + 1,
				   sizeof(*series));
	if (!series) {
		spx_job_over(job, elapsed);
		return;
	}
	job->series = series;
	series[index] += bytes;
}

void spx_flow_count_delivery(struct spx_job *job, struct spx_flow *flow,
			     const struct spx_segment *segment)
{
	u64 *results = job->info.results;
	u64 elapsed = spx_job_age(job);
	u64 place = (u64)flow->dst << 40;

	flow->bytes += segment->length;
	flow->last_delivery = elapsed;
	results[SPX_RESULT_BYTES] += segment->length;
	results[SPX_RESULT_DIGEST] += spx_mix(elapsed + spx_mix(place ^ flow->bytes));
	spx_histogram_add(&job->latency, segment->latency);
	if (unlikely(job->info.settings[SPX_JOB_SAMPLE]))
		add_sample(job, elapsed, segment->length);
}

static enum spx_status flow_place(void *owner, const struct spx_segment *segment)
{
	struct spx_connection *conn = owner;

	spx_flow_count_delivery(conn->job, conn->flow, segment);
	if (segment->flags & SPX_MSG_LAST) {
		conn->arrived++;
		for (conn = conn->followers; conn; conn = conn->next_follower)
			post_messages(conn);
	}
	return SPX_OK;
}

bool spx_flow_has_retried(const struct spx_qp *source)
{
	return source->retransmits || source->peer->paths[source->peer->turn].misses;
}

void spx_flow_finish(struct spx_job *job, struct spx_flow *flow, enum spx_flow_state state)
{
	flow->state = state;
	job->last_finish = spx_max(job->last_finish, spx_job_age(job));
	if (!--job->unfinished)
		spx_job_over(job, job->last_finish);
}

static void finish(struct spx_connection *conn, enum spx_flow_state state)
{
	spx_flow_finish(conn->job, conn->flow, state);
	/* The flows that wait for this one can never finish. */
	if (state == SPX_FLOW_FAILED && conn->followers)
		spx_job_over(conn->job, spx_job_age(conn->job));
}

static void flow_complete(void *owner, u32 request, enum spx_status status)
{
	struct spx_connection *conn = owner;

	if (conn->flow->state != SPX_FLOW_UNFINISHED)
		return;
	if (status)
		finish(conn, SPX_FLOW_FAILED);
	else if (++conn->completed == total_messages(conn))
		finish(conn, SPX_FLOW_FINISHED);
	else
		post_messages(conn);
}

void spx_flow_qp_failed(void *owner, enum spx_status status, bool responder)
{
}

static const struct spx_qp_ops flow_ops = {
	.place = flow_place,
	.complete = flow_complete,
	.failed = spx_flow_qp_failed,
};

u32 spx_roce_mtu(const struct spx_node *host)
{
	u32 fits = spx_max(host->ports[0].mtu, 256 + ROCE_HEADERS) - ROCE_HEADERS;

	return 1U << spx_highest_bit(spx_min(host->params[SPX_PARAM_ROCE_MTU], fits));
}

void spx_flows_choose_mtus(struct spx_job *job)
{
	for (u32 i = 0; i < job->flow_count; i++) {
		struct spx_flow *flow = &job->flows[i];

		flow->mtu = spx_min(spx_roce_mtu(job->fabric->nodes[flow->src]),
				    spx_roce_mtu(job->fabric->nodes[flow->dst]));
	}
}

static struct spx_ip address_of(const struct spx_node *host)
{
	return spx_ip4(spx_host_address(host));
}

int spx_flow_connect_end(struct spx_job *job, u32 index, struct spx_qp *qp, bool sends,
			 u32 peer_qpn, u32 psn, u8 dscp)
{
	const struct spx_flow *flow = &job->flows[index];
	const struct spx_node *src = job->fabric->nodes[flow->src];
	const struct spx_node *dst = job->fabric->nodes[flow->dst];
	struct spx_qp_path path = {
		.av.src = address_of(sends ? src : dst),
		.av.dst = address_of(sends ? dst : src),
		.av.qpn = peer_qpn,
		.av.udp_port = SPX_FIRST_UDP_PORT |
			       spx_mix2(job->info.settings[SPX_JOB_SEED], index),
		.av.tos = (dscp ? dscp - 1 : src->params[SPX_PARAM_DSCP]) << 2 | SPX_ECN_ECT0,
		.av.ttl = SPX_DEFAULT_TTL,
		.mtu = flow->mtu,
		.psn = psn,
	};
	struct spx_qp_limits limits = {
		.timeout = src->params[SPX_PARAM_ACK_TIMEOUT],
		.retries = src->params[SPX_PARAM_RETRIES],
	};

	if (spx_qp_connect_builtin(qp, &path, sends))
		return -ENOMEM;
	if (sends) {
		spx_qp_set_limits(qp, &limits);
		spx_qp_start(qp, psn);
	} else {
		qp->record = flow;
	}
	return 0;
}

static u32 depth_of(const struct spx_flow *flow, const struct spx_node *src)
{
	u64 message = flow->size / flow->messages + 1;

	return spx_min(DEPTH_BYTES / message + 2, MAX_DEPTH) +
	       spx_min(spx_long_haul_bytes(src) / message, MAX_LONG_DEPTH);
}

/* A remote host's end has a number, but no QP. */
static int connect_flow(struct spx_job *job, u32 index)
{
	struct spx_flow *flow = &job->flows[index];
	struct spx_node *src = job->fabric->nodes[flow->src], *dst = job->fabric->nodes[flow->dst];
	u32 source = spx_qp_next_number(spx_nic_of(src));
	u32 sink = spx_qp_next_number(spx_nic_of(dst));
	u8 dscp = job->info.settings[SPX_JOB_DSCP];
	struct spx_connection *conn;

	if (src->remote && dst->remote)
		return 0;
	conn = job->fabric->ops->alloc(sizeof(*conn));
	if (!conn)
		return -ENOMEM;
	flow->connection = conn;
	conn->job = job;
	conn->flow = flow;
	conn->depth = spx_min(depth_of(flow, src), total_messages(conn));
	spx_timer_init(&conn->compute_timer, src, computed);
	if (!src->remote) {
		conn->source = spx_qp_create_as(src, source, SPX_QP_RC, conn->depth, &flow_ops,
						conn);
		if (!conn->source)
			return -ENOMEM;
	}
	if (!dst->remote) {
		conn->sink = spx_qp_create_as(dst, sink, SPX_QP_RC, 0, &flow_ops, conn);
		if (!conn->sink ||
		    spx_flow_connect_end(job, index, conn->sink, false, source, 0, dscp))
			return -ENOMEM;
	}
	if (src->remote)
		return 0;
	return spx_flow_connect_end(job, index, conn->source, true, sink, 0, dscp);
}

/* A sender's flows share its load equally, and take turns from a phase of its own. */
static int pace_flows(struct spx_job *job)
{
	struct spx_fabric *fabric = job->fabric;
	const u64 *settings = job->info.settings;
	struct {
		u32 flows;
		u32 paced;
	} *senders = fabric->ops->alloc(fabric->node_count * sizeof(*senders));

	if (!senders)
		return -ENOMEM;
	for (u32 i = 0; i < job->flow_count; i++)
		senders[job->flows[i].src].flows++;
	for (u32 i = 0; i < job->flow_count; i++) {
		struct spx_connection *conn = job->flows[i].connection;
		u32 src = job->flows[i].src;
		u64 speed = spx_line_rate(fabric->nodes[src]);
		u64 kbps = speed * 1000 * settings[SPX_JOB_LOAD] / SPX_ONE;
		u64 byte_time = (8000000000ULL << SPX_BYTE_TIME_SHIFT) / spx_max(kbps, 1000);
		u64 gap, phase;

		if (fabric->nodes[src]->remote)
			continue;
		gap = (byte_time * spx_qp_mtu(conn->source)) >> SPX_BYTE_TIME_SHIFT;
		phase = spx_mix2(settings[SPX_JOB_SEED], src) % (gap + 1);
		spx_qp_pace(conn->source, &conn->pacer,
			    spx_min(byte_time * senders[src].flows, BIT_ULL(50)),
			    fabric->wheel.now + phase + gap * senders[src].paced++);
	}
	fabric->ops->free(senders);
	return 0;
}

int spx_flows_connect(struct spx_job *job)
{
	u64 load = job->info.settings[SPX_JOB_LOAD];
	int err = 0;

	for (u32 i = 0; i < job->flow_count && !err; i++)
		err = connect_flow(job, i);
	if (!err && load && load < SPX_ONE)
		err = pace_flows(job);
	if (err)
		spx_flows_disconnect(job);
	return err;
}

void spx_flows_start(struct spx_job *job)
{
	for (u32 i = 0; i < job->flow_count; i++) {
		struct spx_connection *conn = job->flows[i].connection;

		if (!conn || !conn->source)
			continue;
		if (conn->flow->after) {
			conn->after = job->flows[conn->flow->after - 1].connection;
			conn->next_follower = conn->after->followers;
			conn->after->followers = conn;
		}
		post_messages(conn);
	}
}

void spx_flow_close_end(struct spx_job *job, struct spx_qp *qp)
{
	if (!qp)
		return;
	job->info.results[SPX_RESULT_RETRANSMITS] += qp->retransmits;
	job->info.results[SPX_RESULT_REORDERED] += qp->reordered;
	spx_qp_destroy(qp);
}

void spx_flows_disconnect(struct spx_job *job)
{
	for (u32 i = 0; i < job->flow_count; i++) {
		struct spx_connection *conn = job->flows[i].connection;

		if (!conn)
			continue;
		spx_flow_close_end(job, conn->source);
		spx_flow_close_end(job, conn->sink);
		spx_timer_stop(&job->fabric->wheel, &conn->compute_timer);
		job->fabric->ops->free(conn);
		job->flows[i].connection = NULL;
	}
}
