// SPDX-License-Identifier: GPL-2.0
/*
 * Frames from two uplinks, through the router, a bridge and a tunnel, into a NIC's QPs.
 * The QPs' owner checks all that the verbs driver takes on trust from the model.
 */
#include "kernel/model/forward.h"
#include "kernel/model/rdma.h"
#include "kernel/model/reason.h"
#include "kernel/model/wire.h"
#include "selftests/fuzz/fuzz_lib.h"
#include "selftests/soak/frames.h"
#include "selftests/unit/model_rig.h"

#define MAX_FRAMES	24
#define FRAME_EVENTS	200
#define DOMAIN		1
#define FAR_IP		0xc0000202
#define VTEP		0xc0000201
#define DEPTH		8

enum { HOST_PORT, ROUTED_PORT, BRIDGED_PORT, OTHER_BRIDGED_PORT, PORTS };

struct owner {
	struct spx_qp *qp;
	struct spx_request requests[DEPTH];
	u32 posted;
	u32 completed;
};

static struct rig rig;
static struct spx_node *leaf;
static struct owner owners[AIMED_QPS];
static struct aim aim;
static const char *why;
/* Copying is how the sanitizer gets to check a range. */
static u8 sink[FRAME_ROOM];

static const struct spx_request *pending(const struct owner *owner, u32 request)
{
	assert_in_range(request, owner->completed, owner->posted - 1);
	return &owner->requests[request];
}

static enum spx_status check_range(void *owner, u32 key, u64 address, u32 length)
{
	if (key != aim.rkey || address - aim.address > aim.length ||
	    length > aim.address + aim.length - address)
		return SPX_REMOTE_ACCESS;
	return SPX_OK;
}

static enum spx_status place(void *owner, const struct spx_segment *segment)
{
	u64 end = (u64)segment->offset + segment->length;

	assert_null(segment->source);
	if (segment->length)
		memcpy(sink, segment->bytes, segment->length);
	if (segment->op >= SPX_OP_READ) {
		assert_true(pending(owner, segment->request)->op >= SPX_OP_READ);
		assert_in_range(end, 0, pending(owner, segment->request)->length);
		return SPX_OK;
	}

	assert_in_range(end, 0, segment->message_length);
	if (segment->op == SPX_OP_WRITE)
		return check_range(owner, segment->key, segment->address, segment->message_length);
	return segment->length == 1 ? SPX_NOT_READY : SPX_OK;
}

static enum spx_status atomic(void *owner, const struct spx_request *request, u64 *original)
{
	assert_int_equal(request->length, sizeof(*original));
	*original = 0;
	return check_range(owner, request->key, request->address, request->length);
}

static enum spx_status gather(void *owner, const struct spx_segment *segment, void *to)
{
	if (segment->op != SPX_OP_READ)
		assert_in_range((u64)segment->offset + segment->length, 0,
				pending(owner, segment->request)->length);
	memset(to, 0, segment->length);
	return SPX_OK;
}

static void complete(void *data, u32 request, enum spx_status status)
{
	struct owner *owner = data;

	assert_true(owner->completed < owner->posted);
	assert_int_equal(request, owner->completed++);
}

static void failed(void *owner, enum spx_status status, bool responder)
{
}

static const struct spx_qp_ops qp_ops = {
	.place = place,
	.check_read = check_range,
	.atomic = atomic,
	.gather = gather,
	.complete = complete,
	.failed = failed,
};

static void deliver(void *driver, unsigned int port, void *frame,
		    const struct spx_delivery *delivery)
{
	assert_in_range(delivery->cut, 0, ((struct rig_frame *)frame)->length);
	assert_in_range(delivery->length, ETH_HLEN, sizeof(delivery->head));
	rig_ops.free_frame(frame);
}

static void look_at(void *driver, unsigned int port, const u8 *bytes, unsigned int length)
{
	assert_in_range(length, ETH_HLEN, SPX_FRAME_HEAD + SPX_MAX_FRAME);
	memcpy(sink, bytes, length);
}

static void port_changed(void *driver, unsigned int port)
{
}

static void resolve(void *driver, unsigned int interface, struct spx_ip address)
{
}

static const struct spx_node_ops node_ops = {
	.deliver = deliver,
	.port_changed = port_changed,
	.resolve = resolve,
	.emit = look_at,
	.capture = look_at,
};

static void route(struct spx_ip address, unsigned int port, u64 mac)
{
	struct spx_route_key key = { address, spx_ip_is4(address) ? 32 : 128, SPX_MAIN_TABLE };
	struct spx_next_hop hop = { .interface = port, .weight = 1 };

	assert_false(spx_neighbour_set(leaf, port, address, mac, &why) ||
		     spx_route_set(leaf, key, SPX_ROUTE_FORWARD, &hop, 1, &why));
}

static void bridge(u32 port, u32 tag, bool untagged)
{
	struct spx_attachment at = { port, tag };
	struct spx_bridge_port_config config = {
		.domain = DOMAIN,
		.floods = SPX_FLOOD_UNICAST | SPX_FLOOD_MULTICAST | SPX_FLOOD_BROADCAST,
		.learning = port != SPX_CPU,
		.pvid = untagged,
		.untagged = untagged,
		.tunnel = { .local = VTEP, .udp_port = VXLAN_PORT, .inherit_tos = true },
	};

	assert_false(spx_bridge_port_set(leaf, at, &config, &why));
}

static void build_leaf(void)
{
	struct spx_interface_config svi = {
		.at = { SPX_CPU, DOMAIN }, .macs = { aim.router_mac }, .mtu = SPX_MAX_MTU,
	};
	struct spx_route_key vtep = { spx_ip4(VTEP), 32, SPX_MAIN_TABLE };
	u32 remote = FAR_IP;

	assert_false(spx_node_add(rig.fabric, "leaf", SPX_NODE_SWITCH, PORTS, &leaf, &why) ||
		     spx_link_add(rig.host[0]->ports, &leaf->ports[HOST_PORT], &why));
	for (unsigned int port = ROUTED_PORT; port < PORTS; port++) {
		assert_false(spx_uplink_add(&leaf->ports[port], &why));
		spx_port_set_mac(&leaf->ports[port], aim.router_mac);
		spx_port_set_mtu(&leaf->ports[port], SPX_MAX_MTU);
	}
	for (unsigned int ipv6 = 0; ipv6 < 2; ipv6++) {
		route(aim.host[ipv6], HOST_PORT, FAR_MAC + 2);
		route(aim.far[ipv6], ROUTED_PORT, FAR_MAC);
	}

	bridge(BRIDGED_PORT, aim.vid, true);
	bridge(OTHER_BRIDGED_PORT, aim.vid, false);
	bridge(SPX_TUNNEL, aim.vni, false);
	bridge(SPX_CPU, DOMAIN, false);
	assert_false(spx_tunnel_set_flood(leaf, aim.vni, &remote, 1, &why) ||
		     spx_interface_set(leaf, SPX_MAX_SWITCH_PORTS, &svi, &why) ||
		     spx_route_set(leaf, vtep, SPX_ROUTE_LOCAL, NULL, 0, &why));
	spx_node_bind(leaf, &node_ops, NULL);
}

static void connect_qp(enum aimed_qp index, bool ipv6)
{
	static const u8 types[AIMED_QPS] = { [AIMED_UC] = SPX_QP_UC, [AIMED_UD] = SPX_QP_UD };
	struct spx_qp_limits limits = { .timeout = SPX_MS, .retries = 2, .reads = 4 };
	struct spx_qp_path path = {
		.av = { .src = aim.host[ipv6], .dst = aim.far[ipv6], .qpn = 2, .ttl = 64,
			.where = SPX_BEYOND_UPLINK },
		.mtu = aim.mtu,
		.psn = aim.first_psn,
	};
	struct owner *owner = &owners[index];

	/* A sender that forges its source address gets through to this one too. */
	if (index == AIMED_BYSTANDER)
		path.av.where = SPX_IN_FABRIC;
	*owner = (struct owner){};
	owner->qp = spx_qp_create(rig.host[0], types[index], DEPTH, &qp_ops, owner);
	assert_false(spx_qp_connect(owner->qp, index == AIMED_UD ? NULL : &path));
	spx_qp_set_limits(owner->qp, &limits);
	spx_qp_start(owner->qp, aim.first_psn);
	aim.qpns[index] = spx_qp_number(owner->qp);
}

static void build(struct dice *dice)
{
	bool ipv6 = one_in(dice, 2);

	aim = (struct aim){
		.router_mac = FAR_MAC + 3,
		.far = { rig_ip(FAR_IP, false), rig_ip(FAR_IP, true) },
		.vtep = VTEP, .vni = 100, .vid = 10, .first_psn = 0xfffffc,
		.mtu = 256, .rkey = 1, .address = MB, .length = MB,
	};
	/* Its own leaf has no port to spare. */
	rig_build(&rig, 1, 0, 1, 1);
	spx_link_remove(rig.host[0]->ports);
	for (unsigned int i = 0; i < 2; i++)
		aim.host[i] = rig_ip(rig_address(&rig, 0), i);
	spx_port_set_mac(rig.host[0]->ports, FAR_MAC + 2);
	spx_node_bind(rig.host[0], &node_ops, NULL);
	build_leaf();
	for (enum aimed_qp index = 0; index < AIMED_QPS; index++)
		connect_qp(index, ipv6);

	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_PLACEMENT, roll(dice, 2));
	spx_port_tap(&leaf->ports[roll(dice, PORTS)], true);
	spx_reason_report(leaf, roll(dice, __SPX_REASON_COUNT), true);
}

static void post(struct dice *dice)
{
	static const u8 ops[] = { SPX_OP_READ, SPX_OP_SEND, SPX_OP_WRITE, SPX_OP_FETCH_ADD };
	struct owner *owner = &owners[one_in(dice, 4) ? AIMED_BYSTANDER : AIMED_RC];
	struct spx_request *request;

	if (owner->posted == DEPTH)
		return;
	request = &owner->requests[owner->posted++];
	request->op = ops[roll(dice, ARRAY_SIZE(ops))];
	request->length = request->op > SPX_OP_READ ? sizeof(u64) : roll(dice, 3 * aim.mtu);
	spx_qp_post(owner->qp, request, NULL);
}

static void send_frame(struct dice *dice)
{
	struct spx_port *port = &leaf->ports[one_in(dice, 4) ? BRIDGED_PORT : ROUTED_PORT];
	static struct frame made;
	struct rig_frame *frame;

	made.dice = dice;
	made.aim = &aim;
	if (one_in(dice, 8)) {
		made.length = 0;
		put_noise(&made, roll(dice, 2 * SPX_FRAME_HEAD));
	} else {
		make_frame(&made);
	}
	frame = rig_ops.alloc(sizeof(*frame) + made.length);
	frame->length = made.length;
	memcpy(frame->bytes, made.bytes, made.length);
	spx_frame_receive(port, frame, frame->bytes, frame->length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dice dice = { data, size };

	build(&dice);
	for (unsigned int i = 0; dice.left && i < MAX_FRAMES; i++) {
		u64 time = one_in(&dice, 16) ? SPX_SEC : 3 * SPX_US;

		if (one_in(&dice, 4))
			post(&dice);
		else
			send_frame(&dice);
		spx_engine_run(rig.fabric, spx_engine_now(rig.fabric) + time, FRAME_EVENTS);
	}
	for (enum aimed_qp index = 0; index < AIMED_QPS; index++)
		spx_qp_destroy(owners[index].qp);
	rig_destroy(&rig);
	return 0;
}
