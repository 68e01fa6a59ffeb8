/* SPDX-License-Identifier: GPL-2.0 */
/* An IP address of either version, as a number. IPv4 is mapped, as in a RoCE GID. */
#ifndef SPX_MODEL_IP_H
#define SPX_MODEL_IP_H

#include "kernel/model/env.h"

#define SPX_IP_MAPPED	(0xffffULL << 32)

struct spx_ip {
	u64 high;
	u64 low;
};

/* Big-endian fields of up to 8 bytes. */
static inline u64 spx_load(const u8 *bytes, unsigned int count)
{
	u64 value = 0;

	while (count--)
		value = value << 8 | *bytes++;
	return value;
}

static inline void spx_store(u8 *bytes, unsigned int count, u64 value)
{
	for (; count--; value >>= 8)
		bytes[count] = value;
}

static inline struct spx_ip spx_ip4(u32 address)
{
	return (struct spx_ip){ 0, SPX_IP_MAPPED | address };
}

/* From and to the 16 bytes of an IPv6 address or a GID. */
static inline struct spx_ip spx_ip_load(const u8 *bytes)
{
	return (struct spx_ip){ spx_load(bytes, 8), spx_load(bytes + 8, 8) };
}

static inline void spx_ip_store(u8 *bytes, struct spx_ip ip)
{
	spx_store(bytes, 8, ip.high);
	spx_store(bytes + 8, 8, ip.low);
}

static inline bool spx_ip_is4(struct spx_ip ip)
{
	return !ip.high && ip.low >> 32 == 0xffff;
}

static inline bool spx_ip_is_set(struct spx_ip ip)
{
	return ip.high || ip.low;
}

static inline bool spx_ip_equal(struct spx_ip a, struct spx_ip b)
{
	return a.high == b.high && a.low == b.low;
}

#endif /* SPX_MODEL_IP_H */
