// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <net/ethernet.h>

#include "tools/lib/backend.h"
#include "tools/lib/monitor/headers.h"

#define ETHERTYPE_QINQ	0x88a8
#define ROCE_PORT	4791

/* What is left of a frame */
struct cursor {
	const u8 *bytes;
	u32 length;
	json_t *fields;
};

/* The next @length bytes, or NULL. */
static const u8 *take(struct cursor *cursor, u32 length)
{
	if (cursor->length < length)
		return NULL;
	cursor->bytes += length;
	cursor->length -= length;
	return cursor->bytes - length;
}

static void put(struct cursor *cursor, const char *name, u64 value)
{
	json_object_set_new(cursor->fields, name, json_integer(value));
}

static void put_mac(struct cursor *cursor, const char *name, const u8 *mac)
{
	json_object_set_new(cursor->fields, name,
			    json_sprintf("%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2],
					 mac[3], mac[4], mac[5]));
}

struct value_text ip_format(struct spx_ip ip)
{
	bool ipv4 = spx_ip_is4(ip);
	struct value_text text;
	u8 bytes[16];

	spx_ip_store(bytes, ip);
	inet_ntop(ipv4 ? AF_INET : AF_INET6, ipv4 ? bytes + 12 : bytes, text.text,
		  sizeof(text.text));
	return text;
}

static void read_transport(struct cursor *cursor, u8 protocol)
{
	const u8 *ports = take(cursor, 8), *next;
	u16 port;

	put(cursor, "protocol", protocol);
	if (!ports || (protocol != IPPROTO_UDP && protocol != IPPROTO_TCP))
		return;
	port = spx_load(ports + 2, 2);
	put(cursor, "src_port", spx_load(ports, 2));
	put(cursor, "dst_port", port);
	next = protocol == IPPROTO_UDP ? take(cursor, 12) : NULL;
	if (next && port == ROCE_PORT) {
		put(cursor, "opcode", next[0]);
		put(cursor, "dst_qp", spx_load(next + 5, 3));
		put(cursor, "psn", spx_load(next + 9, 3));
	} else if (next && port == VXLAN_UDP_PORT) {
		put(cursor, "vni", spx_load(next + 4, 3));
	}
}

static void put_ip(struct cursor *cursor, struct spx_ip src, struct spx_ip dst, u8 tos, u8 ttl)
{
	json_object_set_new(cursor->fields, "src", json_string(ip_format(src).text));
	json_object_set_new(cursor->fields, "dst", json_string(ip_format(dst).text));
	put(cursor, "dscp", tos >> 2);
	put(cursor, "ecn", tos & 3);
	put(cursor, "ttl", ttl);
}

static void read_ipv4(struct cursor *cursor)
{
	const u8 *ip = take(cursor, 20);

	if (!ip)
		return;
	put_ip(cursor, spx_ip4(spx_load(ip + 12, 4)), spx_ip4(spx_load(ip + 16, 4)), ip[1], ip[8]);
	/* A later fragment has only payload. */
	if (!take(cursor, (ip[0] & 0xf) * 4 - 20) || (spx_load(ip + 6, 2) & 0x1fff))
		cursor->length = 0;
	read_transport(cursor, ip[9]);
}

static void read_ipv6(struct cursor *cursor)
{
	const u8 *ip = take(cursor, 40);

	if (!ip)
		return;
	put_ip(cursor, spx_ip_load(ip + 8), spx_ip_load(ip + 24), spx_load(ip, 2) >> 4, ip[7]);
	read_transport(cursor, ip[6]);
}

json_t *headers_to_json(const u8 *bytes, u32 length)
{
	struct cursor cursor = { bytes, length, json_object() };
	const u8 *ethernet = take(&cursor, ETH_HLEN), *tag;
	u16 type;

	if (!ethernet)
		return cursor.fields;
	put_mac(&cursor, "src_mac", ethernet + ETH_ALEN);
	put_mac(&cursor, "dst_mac", ethernet);
	type = spx_load(ethernet + ETH_HLEN - 2, 2);
	while ((type == ETHERTYPE_VLAN || type == ETHERTYPE_QINQ) && (tag = take(&cursor, 4))) {
		put(&cursor, "vlan", spx_load(tag, 2) & 0xfff);
		type = spx_load(tag + 2, 2);
	}

	if (type == ETHERTYPE_IP)
		read_ipv4(&cursor);
	else if (type == ETHERTYPE_IPV6)
		read_ipv6(&cursor);
	else
		put(&cursor, "ethertype", type);
	return cursor.fields;
}
