// SPDX-License-Identifier: GPL-2.0
/* The model knows nothing of modules, so its share of the drivers' interface is listed here. */
#include <linux/export.h>

#include "kernel/model/buffer.h"
#include "kernel/model/forward.h"
#include "kernel/model/panel.h"
#include "kernel/model/rdma.h"
#include "kernel/model/reason.h"

EXPORT_SYMBOL_GPL(spx_class_counters);
EXPORT_SYMBOL_GPL(spx_fabric_has_uplink);
EXPORT_SYMBOL_GPL(spx_param_info);
EXPORT_SYMBOL_GPL(spx_params_set);
EXPORT_SYMBOL_GPL(spx_node_fabric);
EXPORT_SYMBOL_GPL(spx_node_name);
EXPORT_SYMBOL_GPL(spx_node_param);
EXPORT_SYMBOL_GPL(spx_node_port);
EXPORT_SYMBOL_GPL(spx_port_index);
EXPORT_SYMBOL_GPL(spx_port_param);

EXPORT_SYMBOL_GPL(spx_interface_set);
EXPORT_SYMBOL_GPL(spx_interface_remove);
EXPORT_SYMBOL_GPL(spx_neighbour_set);
EXPORT_SYMBOL_GPL(spx_neighbour_remove);
EXPORT_SYMBOL_GPL(spx_neighbour_was_used);
EXPORT_SYMBOL_GPL(spx_route_set);
EXPORT_SYMBOL_GPL(spx_route_set_resilient);
EXPORT_SYMBOL_GPL(spx_route_remove);
EXPORT_SYMBOL_GPL(spx_route_flush);
EXPORT_SYMBOL_GPL(spx_resilient_set);
EXPORT_SYMBOL_GPL(spx_resilient_remove);
EXPORT_SYMBOL_GPL(spx_bucket_set);
EXPORT_SYMBOL_GPL(spx_bucket_was_used);
EXPORT_SYMBOL_GPL(spx_bucket_take_packets);
EXPORT_SYMBOL_GPL(spx_bridge_port_set);
EXPORT_SYMBOL_GPL(spx_bridge_port_remove);
EXPORT_SYMBOL_GPL(spx_port_filter_vlans);
EXPORT_SYMBOL_GPL(spx_tunnel_set_flood);
EXPORT_SYMBOL_GPL(spx_mac_set);
EXPORT_SYMBOL_GPL(spx_mac_remove);
EXPORT_SYMBOL_GPL(spx_mac_was_used);

EXPORT_SYMBOL_GPL(spx_region_describe);
EXPORT_SYMBOL_GPL(spx_pool_describe);
EXPORT_SYMBOL_GPL(spx_buffer_clear_peaks);
EXPORT_SYMBOL_GPL(spx_pfc_describe);
EXPORT_SYMBOL_GPL(spx_reason_info);
EXPORT_SYMBOL_GPL(spx_reason_report);
EXPORT_SYMBOL_GPL(spx_reason_drops);

EXPORT_SYMBOL_GPL(spx_node_cages);
EXPORT_SYMBOL_GPL(spx_node_slots);
EXPORT_SYMBOL_GPL(spx_node_spec);
EXPORT_SYMBOL_GPL(spx_port_may_split);
EXPORT_SYMBOL_GPL(spx_port_parts);
EXPORT_SYMBOL_GPL(spx_port_split);

EXPORT_SYMBOL_GPL(spx_qp_create);
EXPORT_SYMBOL_GPL(spx_qp_destroy);
EXPORT_SYMBOL_GPL(spx_qp_number);
EXPORT_SYMBOL_GPL(spx_qp_connect);
EXPORT_SYMBOL_GPL(spx_qp_start);
EXPORT_SYMBOL_GPL(spx_qp_set_limits);
EXPORT_SYMBOL_GPL(spx_qp_flush);
EXPORT_SYMBOL_GPL(spx_qp_reset);
EXPORT_SYMBOL_GPL(spx_qp_post);
EXPORT_SYMBOL_GPL(spx_qp_join);
EXPORT_SYMBOL_GPL(spx_qp_leave);
EXPORT_SYMBOL_GPL(spx_transport_counter);
