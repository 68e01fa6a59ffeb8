// SPDX-License-Identifier: GPL-2.0
/* Every metric. Dashboards and alerts depend on these names. */
#include "tools/lib/monitor/metrics.h"

#define SWITCHES		BIT(SPX_NODE_SWITCH)
#define HOSTS			BIT(SPX_NODE_HOST)
#define ALL			(SWITCHES | HOSTS)

#define FROM(what, id, where)	.source = METRIC_OF_##what, .field = (id), .kinds = (where)
#define CLOCK(id)		FROM(CLOCK, SPX_CLOCK_STAT_##id, ALL)
#define NODE(id, where)		FROM(NODE, SPX_NODE_STAT_##id, where)
#define POOL(id)		FROM(POOL, SPX_POOL_STAT_##id, SWITCHES)
#define COUNTER(id, where)	FROM(COUNTERS, SPX_COUNTER_##id, where)
#define PORT(id, where)		FROM(PORT, SPX_PORT_STAT_##id, where)
#define CLASS(id, where)	FROM(CLASS, SPX_CLASS_STAT_##id, where)
#define HISTOGRAM(id, where)	FROM(HISTOGRAMS, SPX_HISTOGRAM_##id, where)

const struct metric metrics[] = {
	/* The clock */
	{ "spx_clock_fabric_seconds_total", "Fabric time.", CLOCK(TIME), METRIC_PS },
	{ "spx_clock_wall_seconds_total", "Wall time since the fabric was made.",
	  CLOCK(WALL_NS), METRIC_NS },
	{ "spx_clock_slip_seconds_total", "How far fabric time has fallen behind wall time.",
	  CLOCK(SLIP_NS), METRIC_NS },
	{ "spx_clock_steps_total", "Events that the engine has run.", CLOCK(STEPS) },
	{ "spx_clock_held", "1 while a command holds the clock.", CLOCK(HELD) },
	{ "spx_fabric_packets", "Packets now in the fabric.", CLOCK(PACKETS) },
	{ "spx_fabric_runs", "Built-in runs under way.", CLOCK(JOBS_RUNNING) },
	{ "spx_fabric_events_lost_total", "Drops and events that the log has had to forget.",
	  CLOCK(EVENTS_LOST) },

	/* Ports */
	{ "spx_port_info", "1, with the kind of node and the cable's other end.",
	  FROM(CABLE, 0, ALL) },
	{ "spx_port_up", "1 with carrier.", PORT(CARRIER, ALL) },
	{ "spx_port_carrier_losses_total", "Times that carrier was lost.",
	  PORT(CARRIER_LOSSES, ALL) },
	{ "spx_port_speed_bytes", "Line rate, in bytes per second of fabric time.",
	  PORT(SPEED, ALL), METRIC_MBPS },
	{ "spx_port_transmit_bytes_total", "Bytes of frames sent.", COUNTER(TX_BYTES, ALL) },
	{ "spx_port_transmit_packets_total", "Frames sent.", COUNTER(TX_PACKETS, ALL) },
	{ "spx_port_receive_bytes_total", "Bytes of frames received.", COUNTER(RX_BYTES, ALL) },
	{ "spx_port_receive_packets_total", "Frames received.", COUNTER(RX_PACKETS, ALL) },
	{ "spx_port_drops_total", "Frames dropped.", COUNTER(DROPS, ALL) },
	{ "spx_port_reason_drops_total", "Frames dropped, by reason.", FROM(REASON, 0, ALL) },
	{ "spx_port_fcs_errors_total", "Damaged frames received, which are also drops.",
	  COUNTER(FCS_ERRORS, ALL) },
	{ "spx_port_traps_total", "Frames given to Linux.", COUNTER(TRAPS, SWITCHES) },
	{ "spx_port_ecn_marks_total", "Packets marked as congested.", COUNTER(ECN_MARKS, ALL) },
	{ "spx_port_transmit_pauses_total", "PFC frames sent.", COUNTER(TX_PAUSES, ALL) },
	{ "spx_port_receive_pauses_total", "PFC frames received.", COUNTER(RX_PAUSES, ALL) },
	{ "spx_port_queue_bytes", "Bytes waiting to be sent.", PORT(QUEUE_BYTES, ALL) },
	{ "spx_port_queue_peak_bytes", "The longest queue so far.", COUNTER(MAX_QUEUE_BYTES, ALL) },
	{ "spx_port_headroom_needed_bytes",
	  "Headroom that a lossless priority needs on this cable.",
	  PORT(HEADROOM_NEEDED, SWITCHES) },
	{ "spx_port_queue_depth_bytes", "The queue behind each packet sent.",
	  HISTOGRAM(DEPTH, SWITCHES) },
	{ "spx_port_queue_latency_seconds", "Each sent packet's time in the queue.",
	  HISTOGRAM(WAIT, SWITCHES), METRIC_NS },

	/* Priorities, and the queues and buffers of the same number */
	{ "spx_class_transmit_bytes_total", "Bytes of frames sent.", CLASS(TX_BYTES, ALL) },
	{ "spx_class_transmit_packets_total", "Frames sent.", CLASS(TX_PACKETS, ALL) },
	{ "spx_class_receive_bytes_total", "Bytes of frames received.", CLASS(RX_BYTES, ALL) },
	{ "spx_class_receive_packets_total", "Frames received.", CLASS(RX_PACKETS, ALL) },
	{ "spx_class_drops_total", "Frames dropped.", CLASS(DROPS, ALL) },
	{ "spx_class_ecn_marks_total", "Marks made by a switch, or received by a host.",
	  CLASS(ECN_MARKS, ALL) },
	{ "spx_class_queue_bytes", "Bytes in the egress queue.", CLASS(QUEUE_BYTES, ALL) },
	{ "spx_class_queue_peak_bytes", "The egress queue's watermark.",
	  CLASS(QUEUE_PEAK, SWITCHES) },
	{ "spx_class_buffer_bytes", "Bytes in the ingress buffer.", CLASS(BUFFER_BYTES, SWITCHES) },
	{ "spx_class_buffer_peak_bytes", "The ingress buffer's watermark.",
	  CLASS(BUFFER_PEAK, SWITCHES) },
	{ "spx_pfc_transmit_pauses_total", "PFC frames sent.", CLASS(TX_PAUSES, ALL) },
	{ "spx_pfc_receive_pauses_total", "PFC frames received.", CLASS(RX_PAUSES, ALL) },
	{ "spx_pfc_transmit_pause_seconds_total",
	  "Fabric time for which the port has paused its peer.",
	  CLASS(TX_PAUSE_TIME, ALL), METRIC_PS },
	{ "spx_pfc_receive_pause_seconds_total",
	  "Fabric time for which its peer has paused the port.",
	  CLASS(RX_PAUSE_TIME, ALL), METRIC_PS },
	{ "spx_pfc_pausing", "1 while the port pauses its peer.", CLASS(PAUSING, ALL) },
	{ "spx_pfc_paused", "1 while its peer pauses the port.", CLASS(PAUSED, ALL) },
	{ "spx_pfc_headroom_bytes", "Headroom of a lossless priority, or 0.",
	  CLASS(HEADROOM, SWITCHES) },
	{ "spx_pfc_watchdog_storms_total", "Pause storms that the watchdog has ended.",
	  CLASS(STORMS, SWITCHES) },
	{ "spx_pfc_watchdog_dropping", "1 while the watchdog drops the priority.",
	  CLASS(STORMED, SWITCHES) },

	/* The shared buffer */
	{ "spx_buffer_pool_size_bytes", "The pool's size.", POOL(SIZE) },
	{ "spx_buffer_pool_used_bytes", "Bytes in the pool.", POOL(BYTES) },
	{ "spx_buffer_pool_peak_bytes", "The pool's watermark.", POOL(PEAK) },

	/* Adaptive routing */
	{ "spx_ar_diverted_packets_total", "Packets sent past a port that had a queue.",
	  NODE(AR_DIVERTED, SWITCHES) },
	{ "spx_ar_congestion_changes_total", "Changes of a port's congestion grade.",
	  NODE(AR_GRADE_CHANGES, SWITCHES) },
	{ "spx_ar_congestion_grade", "From 0, the shortest queue, to 3; 4 without carrier.",
	  PORT(AR_GRADE, SWITCHES) },

	/* Planes and congestion control */
	{ "spx_plane_paths", "Destinations with congestion state on this port's plane.",
	  PORT(PATHS, HOSTS) },
	{ "spx_plane_failed_paths", "Paths that the plane load balancer avoids as failed.",
	  PORT(PATHS_FAILED, HOSTS) },
	{ "spx_cc_throttled_paths", "Paths held below line rate.", PORT(PATHS_THROTTLED, HOSTS) },
	{ "spx_cc_min_rate_bytes", "The slowest path's rate, in bytes per second of fabric time.",
	  PORT(PATH_MIN_RATE, HOSTS), METRIC_MBPS },
	{ "spx_cc_max_rtt_seconds", "The longest round trip among the paths.",
	  PORT(PATH_MAX_RTT, HOSTS), METRIC_PS },
	{ "spx_cc_transmit_cnps_total", "Congestion notifications sent (np_cnp_sent).",
	  COUNTER(TX_CNPS, HOSTS) },
	{ "spx_cc_receive_cnps_total", "Congestion notifications received.",
	  COUNTER(RX_CNPS, HOSTS) },
	{ "spx_cc_ignored_cnps_total", "Congestion notifications ignored (rp_cnp_ignored).",
	  NODE(CNPS_IGNORED, HOSTS) },

	/* RDMA */
	{ "spx_rdma_transmit_bytes_total", "Unicast bytes sent by QPs.",
	  NODE(RDMA_TX_BYTES, HOSTS) },
	{ "spx_rdma_transmit_packets_total", "Unicast packets sent by QPs.",
	  NODE(RDMA_TX_PACKETS, HOSTS) },
	{ "spx_rdma_receive_bytes_total", "Unicast bytes received by QPs.",
	  NODE(RDMA_RX_BYTES, HOSTS) },
	{ "spx_rdma_receive_packets_total", "Unicast packets received by QPs.",
	  NODE(RDMA_RX_PACKETS, HOSTS) },
	{ "spx_rdma_latency_seconds", "Each received packet's time from NIC to NIC.",
	  HISTOGRAM(LATENCY, HOSTS), METRIC_NS },
	{ "spx_rdma_queue_pairs", "QPs, those of built-in runs too.", NODE(QPS, HOSTS) },
	{ "spx_rdma_retransmits_total", "Packets sent again (roce_adp_retrans).",
	  COUNTER(RETRANSMITS, HOSTS) },
	{ "spx_rdma_tail_probes_total", "Probes for a lost tail (roce_adp_retrans_to).",
	  NODE(TAIL_PROBES, HOSTS) },
	{ "spx_rdma_out_of_sequence_total", "Requests that came early (out_of_sequence).",
	  NODE(OUT_OF_SEQUENCE, HOSTS) },
	{ "spx_rdma_duplicate_requests_total", "Requests that came again (duplicate_request).",
	  NODE(DUPLICATE_REQUESTS, HOSTS) },
	{ "spx_rdma_sequence_naks_total", "Sequence NAKs received (packet_seq_err).",
	  NODE(SEQUENCE_NAKS, HOSTS) },
	{ "spx_rdma_implied_naks_total", "Responses found missing (implied_nak_seq_err).",
	  NODE(IMPLIED_NAKS, HOSTS) },
	{ "spx_rdma_rnr_naks_total", "Receiver-not-ready NAKs received (rnr_nak_retry_err).",
	  NODE(RNR_NAKS, HOSTS) },
	{ "spx_rdma_ack_timeouts_total", "Time-outs of a QP (local_ack_timeout_err).",
	  NODE(ACK_TIMEOUTS, HOSTS) },
	{ "spx_rdma_icrc_errors_total", "Packets with a wrong ICRC (rx_icrc_encapsulated).",
	  NODE(ICRC_ERRORS, HOSTS) },
	{}
};
