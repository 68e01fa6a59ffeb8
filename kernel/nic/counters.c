// SPDX-License-Identifier: GPL-2.0
/* counters/ and hw_counters/ in sysfs, and `rdma statistic`, under mlx5's names. */
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "kernel/nic/nic.h"

/* A performance MAD's attribute starts this far into its data. */
#define PMA_ATTRIBUTE_OFFSET	40

/* hw_counters/ has the driver's counters, then the transport's, then these from the ports. */
#define TRANSPORT(id)	(SPX_IB_COUNTER_COUNT + (id))

enum {
	RETRANSMITS = TRANSPORT(SPX_TRANSPORT_COUNTER_COUNT),
	MARKS_RECEIVED,
	CNPS_SENT,
	CNPS_HANDLED,
};

static const struct rdma_stat_desc hw_counters[] = {
	[SPX_IB_RX_WRITES].name = "rx_write_requests",
	[SPX_IB_RX_READS].name = "rx_read_requests",
	[SPX_IB_RX_ATOMICS].name = "rx_atomic_requests",
	[SPX_IB_OUT_OF_BUFFER].name = "out_of_buffer",
	[SPX_IB_RNR_RETRY_ERRORS].name = "req_rnr_retries_exceeded",
	[SPX_IB_RETRY_ERRORS].name = "req_transport_retries_exceeded",
	[SPX_IB_SEND_ERRORS].name = "req_cqe_error",
	[SPX_IB_SEND_FLUSHES].name = "req_cqe_flush_error",
	[SPX_IB_SEND_ACCESS_ERRORS].name = "req_remote_access_errors",
	[SPX_IB_SEND_INVALID_ERRORS].name = "req_remote_invalid_request",
	[SPX_IB_RECEIVE_ERRORS].name = "resp_cqe_error",
	[SPX_IB_RECEIVE_FLUSHES].name = "resp_cqe_flush_error",
	[SPX_IB_RECEIVE_LENGTH_ERRORS].name = "resp_local_length_error",
	[SPX_IB_ACCESS_ERRORS].name = "resp_remote_access_errors",
	[TRANSPORT(SPX_OUT_OF_SEQUENCE)].name = "out_of_sequence",
	[TRANSPORT(SPX_DUPLICATE_REQUESTS)].name = "duplicate_request",
	[TRANSPORT(SPX_SEQUENCE_NAKS)].name = "packet_seq_err",
	[TRANSPORT(SPX_IMPLIED_NAKS)].name = "implied_nak_seq_err",
	[TRANSPORT(SPX_RNR_NAKS)].name = "rnr_nak_retry_err",
	[TRANSPORT(SPX_ACK_TIMEOUTS)].name = "local_ack_timeout_err",
	[TRANSPORT(SPX_TAIL_PROBES)].name = "roce_adp_retrans_to",
	[TRANSPORT(SPX_CNPS_IGNORED)].name = "rp_cnp_ignored",
	[TRANSPORT(SPX_ICRC_ERRORS)].name = "rx_icrc_encapsulated",
	[RETRANSMITS].name = "roce_adp_retrans",
	[MARKS_RECEIVED].name = "np_ecn_marked_roce_packets",
	[CNPS_SENT].name = "np_cnp_sent",
	[CNPS_HANDLED].name = "rp_cnp_handled",
};

static u64 marks_received(const struct spx_device *sdev)
{
	u64 counters[SPX_CLASS_COUNTER_COUNT], sum = 0;

	for (unsigned int port = 0; port < sdev->port_count; port++) {
		for (unsigned int class = 0; class < SPX_CLASSES; class++) {
			spx_class_counters(spx_node_port(sdev->node, port), class, counters);
			sum += counters[SPX_CLASS_MARKS];
		}
	}
	return sum;
}

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(hw_counters, ARRAY_SIZE(hw_counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

/* Takes no lock, so the counters may be a moment apart. */
static int get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct spx_ib_dev *dev = to_spx_dev(ibdev);
	u64 sums[__SPX_COUNTER_COUNT];

	for (int i = 0; i < SPX_IB_COUNTER_COUNT; i++)
		stats->value[i] = READ_ONCE(dev->counters[i]);
	for (int i = 0; i < SPX_TRANSPORT_COUNTER_COUNT; i++)
		stats->value[TRANSPORT(i)] = spx_transport_counter(dev->sdev->node, i);

	spx_netdev_counters(dev->netdev, sums);
	stats->value[RETRANSMITS] = sums[SPX_COUNTER_RETRANSMITS];
	stats->value[MARKS_RECEIVED] = marks_received(dev->sdev);
	stats->value[CNPS_SENT] = sums[SPX_COUNTER_TX_CNPS];
	stats->value[CNPS_HANDLED] = sums[SPX_COUNTER_RX_CNPS] -
				     stats->value[TRANSPORT(SPX_CNPS_IGNORED)];
	return ARRAY_SIZE(hw_counters);
}

static void fill_errors(struct ib_pma_portcounters *errors, const u64 *sums)
{
	u64 damaged = sums[SPX_COUNTER_FCS_ERRORS];

	errors->port_rcv_errors = cpu_to_be16(min_t(u64, damaged, U16_MAX));
	errors->port_xmit_discards = cpu_to_be16(min_t(u64, sums[SPX_COUNTER_DROPS] - damaged,
						       U16_MAX));
}

static void fill_traffic(struct ib_pma_portcounters_ext *traffic, const u64 *sums)
{
	/* Data are counted in words. */
	traffic->port_xmit_data = cpu_to_be64(sums[SPX_COUNTER_TX_BYTES] / sizeof(u32));
	traffic->port_rcv_data = cpu_to_be64(sums[SPX_COUNTER_RX_BYTES] / sizeof(u32));
	traffic->port_xmit_packets = cpu_to_be64(sums[SPX_COUNTER_TX_PACKETS]);
	traffic->port_rcv_packets = cpu_to_be64(sums[SPX_COUNTER_RX_PACKETS]);
}

static int process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	void *attribute = out->data + PMA_ATTRIBUTE_OFFSET;
	struct spx_ib_dev *dev = to_spx_dev(ibdev);
	u64 sums[__SPX_COUNTER_COUNT];

	/* Only sysfs, which has no @wc, is answered. MADs from the fabric go to their agents. */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
		return IB_MAD_RESULT_SUCCESS;

	spx_netdev_counters(dev->netdev, sums);
	switch (in->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		((struct ib_class_port_info *)attribute)->capability_mask =
			IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
		break;
	case IB_PMA_PORT_COUNTERS:
		fill_errors(attribute, sums);
		break;
	case IB_PMA_PORT_COUNTERS_EXT:
		fill_traffic(attribute, sums);
		break;
	default:
		return IB_MAD_RESULT_FAILURE;
	}
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops spx_ib_counter_ops = {
	.alloc_hw_port_stats = alloc_hw_port_stats,
	.get_hw_stats = get_hw_stats,
	.process_mad = process_mad,
};
