// SPDX-License-Identifier: GPL-2.0
/*
 * Connections that come and go on a server with a shared receive queue. Like
 * SPDK's target, the server frees a QP only after its last-WQE event.
 *
 *	srq_churn ADDRESS	serve, and print each client's number once its QP is gone
 *	srq_churn ADDRESS N	connect N times
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <rdma/rdma_verbs.h>

#define PORT "7471"

static const struct ibv_qp_init_attr qp_template = {
	.qp_type = IBV_QPT_RC,
	.sq_sig_all = 1,
	.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1,
		 .max_inline_data = sizeof(int) },
};

static void check(int failed, const char *what)
{
	if (failed)
		err(1, "cannot %s", what);
}

static struct rdma_cm_id *open_endpoint(const char *address, int flags,
					struct ibv_qp_init_attr *attr)
{
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *info;
	struct rdma_cm_id *id;

	check(rdma_getaddrinfo(address, PORT, &hints, &info), "resolve the address");
	check(rdma_create_ep(&id, info, NULL, attr), "make an endpoint");
	rdma_freeaddrinfo(info);
	return id;
}

static void await_disconnect(struct rdma_cm_id *id)
{
	struct rdma_cm_event *event;

	check(rdma_get_cm_event(id->channel, &event), "get a connection event");
	if (event->event != RDMA_CM_EVENT_DISCONNECTED)
		errx(1, "unexpected %s", rdma_event_str(event->event));
	rdma_ack_cm_event(event);
}

static void await_last_wqe(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	struct ibv_async_event event;

	check(ibv_modify_qp(qp, &attr, IBV_QP_STATE), "stop the QP");
	do {
		check(ibv_get_async_event(qp->context, &event), "get an asynchronous event");
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_QP_LAST_WQE_REACHED || event.element.qp != qp);
}

static void serve_client(struct rdma_cm_id *listener, struct ibv_mr *mr)
{
	struct ibv_qp_init_attr attr = qp_template;
	struct rdma_cm_id *id;
	struct ibv_wc wc;

	attr.srq = listener->srq;

	check(rdma_post_recv(listener, NULL, mr->addr, mr->length, mr), "post a receive");
	check(rdma_get_request(listener, &id), "get a request");
	check(rdma_create_qp(id, listener->pd, &attr), "make a QP");
	check(rdma_accept(id, NULL), "accept");
	check(rdma_get_recv_comp(id, &wc) != 1, "get a completion");
	if (wc.status || wc.qp_num != id->qp->qp_num)
		errx(1, "QP %u received with status %s", wc.qp_num, ibv_wc_status_str(wc.status));

	await_disconnect(id);
	await_last_wqe(id->qp);
	rdma_destroy_ep(id);
}

static void serve(const char *address)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 16, .max_sge = 1 } };
	struct rdma_cm_id *listener = open_endpoint(address, RAI_PASSIVE, NULL);
	struct ibv_mr *mr;
	int number;

	check(rdma_create_srq(listener, NULL, &attr), "make the SRQ");
	mr = rdma_reg_msgs(listener, &number, sizeof(number));
	check(!mr, "register memory");
	check(rdma_listen(listener, 0), "listen");

	for (;;) {
		serve_client(listener, mr);
		printf("%d\n", number);
		fflush(stdout);
	}
}

static void visit(const char *address, int number)
{
	struct ibv_qp_init_attr attr = qp_template;
	struct rdma_cm_id *id = open_endpoint(address, 0, &attr);
	struct ibv_wc wc;

	check(rdma_connect(id, NULL), "connect");
	check(rdma_post_send(id, NULL, &number, sizeof(number), NULL, IBV_SEND_INLINE), "send");
	check(rdma_get_send_comp(id, &wc) != 1, "get a completion");
	if (wc.status)
		errx(1, "sent with status %s", ibv_wc_status_str(wc.status));
	check(rdma_disconnect(id), "disconnect");
	rdma_destroy_ep(id);
}

int main(int argc, char **argv)
{
	if (argc == 2)
		serve(argv[1]);
	if (argc != 3)
		errx(2, "usage: srq_churn ADDRESS [CONNECTIONS]");

	for (int number = 1; number <= atoi(argv[2]); number++)
		visit(argv[1], number);
	return 0;
}
