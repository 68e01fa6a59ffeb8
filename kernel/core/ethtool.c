// SPDX-License-Identifier: GPL-2.0
/* What ethtool shows of a netdev. */
#include <linux/ethtool.h>

#include "kernel/core/netdev.h"

/* From counter 1 on. */
static const char spx_counter_names[][ETH_GSTRING_LEN] = {
	"tx_bytes", "tx_packets", "rx_bytes", "rx_packets", "drops", "ecn_marks", "tx_pauses",
	"rx_pauses", "max_queue_bytes", "traps", "fcs_errors", "retransmits", "tx_cnps", "rx_cnps",
};

static_assert(ARRAY_SIZE(spx_counter_names) == __SPX_COUNTER_COUNT - 1);

/* Over all the netdev's ports. Takes no lock, so the counters may be a moment apart. */
void spx_netdev_counters(const struct spx_netdev *priv, u64 sums[__SPX_COUNTER_COUNT])
{
	u64 counters[__SPX_COUNTER_COUNT];

	spx_port_counters(spx_netdev_model_port(priv, 0), sums);
	for (unsigned int i = 1; i < priv->port_count; i++) {
		spx_port_counters(spx_netdev_model_port(priv, i), counters);
		for (unsigned int id = 1; id < __SPX_COUNTER_COUNT; id++) {
			if (id == SPX_COUNTER_MAX_QUEUE_BYTES)
				sums[id] = max(sums[id], counters[id]);
			else
				sums[id] += counters[id];
		}
	}
}

static int spx_ethtool_link_settings(struct net_device *netdev,
				     struct ethtool_link_ksettings *settings)
{
	u32 speed = spx_netdev_speed(netdev);

	settings->base.speed = speed ?: SPEED_UNKNOWN;
	settings->base.duplex = speed ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	settings->base.port = PORT_OTHER;
	settings->base.autoneg = AUTONEG_DISABLE;
	return 0;
}

static int spx_ethtool_string_count(struct net_device *netdev, int set)
{
	return set == ETH_SS_STATS ? ARRAY_SIZE(spx_counter_names) : -EOPNOTSUPP;
}

static void spx_ethtool_strings(struct net_device *netdev, u32 set, u8 *data)
{
	if (set == ETH_SS_STATS)
		memcpy(data, spx_counter_names, sizeof(spx_counter_names));
}

static void spx_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats, u64 *data)
{
	u64 counters[__SPX_COUNTER_COUNT];

	spx_netdev_counters(netdev_priv(netdev), counters);
	memcpy(data, &counters[1], sizeof(counters) - sizeof(counters[0]));
}

const struct ethtool_ops spx_ethtool_ops = {
	.get_link		= ethtool_op_get_link,
	.get_link_ksettings	= spx_ethtool_link_settings,
	.get_sset_count		= spx_ethtool_string_count,
	.get_strings		= spx_ethtool_strings,
	.get_ethtool_stats	= spx_ethtool_stats,
	.get_ts_info		= ethtool_op_get_ts_info,
};
