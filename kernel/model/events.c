// SPDX-License-Identifier: GPL-2.0
/*
 * What Just Happened: a bounded log, with a record for each port, cause and flow.
 *
 * A site is the record of a port and cause with no flow. It counts what has no
 * addresses, and the flows that found it with too many already.
 */
#include "kernel/model/wire.h"

/* A record is known by the fields from SPX_EVENT_NODE to these. */
#define KEY_BYTES	((SPX_EVENT_DST_LOW - SPX_EVENT_NODE + 1) * sizeof(u64))

struct spx_record {
	struct spx_entry entry;
	struct spx_list age;
	struct spx_list news;
	struct spx_record *site;	/* NULL for a site, which is never staler than its flows */
	u32 flows;
	struct spx_event_report report;
};

void spx_events_init(struct spx_event_log *log)
{
	spx_table_init(&log->table);
	spx_list_init(&log->by_age);
	spx_list_init(&log->news);
}

static u64 hash_of(const u64 *field)
{
	u64 hash = 0;

	for (unsigned int i = SPX_EVENT_NODE; i <= SPX_EVENT_DST_LOW; i++)
		hash = spx_mix2(hash, field[i]);
	return hash;
}

static struct spx_record *find(struct spx_event_log *log, const u64 *field)
{
	u64 hash = hash_of(field);

	for (struct spx_entry *entry = spx_table_find(&log->table, hash); entry;
	     entry = spx_table_match(entry->next, hash)) {
		struct spx_record *record = container_of(entry, struct spx_record, entry);

		if (!memcmp(&record->report.field[SPX_EVENT_NODE], &field[SPX_EVENT_NODE],
			    KEY_BYTES))
			return record;
	}
	return NULL;
}

static void refresh(struct spx_event_log *log, struct spx_record *record)
{
	spx_list_remove(&record->age);
	spx_list_append(&log->by_age, &record->age);
}

static struct spx_record *evict(struct spx_event_log *log)
{
	struct spx_record *record = container_of(log->by_age.next, struct spx_record, age);

	log->lost += record->report.field[SPX_EVENT_COUNT];
	if (record->site)
		record->site->flows--;
	spx_table_remove(&log->table, &record->entry);
	spx_list_remove(&record->age);
	spx_list_remove(&record->news);
	memset(record, 0, sizeof(*record));
	return record;
}

static struct spx_record *allocate(struct spx_fabric *fabric)
{
	struct spx_event_log *log = &fabric->observer.log;
	struct spx_record **records;

	if (log->count == SPX_MAX_EVENTS)
		return evict(log);
	records = spx_array_reserve(fabric->ops, log->records, &log->capacity, log->count + 1,
				    sizeof(struct spx_record *));
	if (!records)
		return NULL;
	log->records = records;
	records[log->count] = fabric->ops->alloc(sizeof(**records));
	return records[log->count] ? records[log->count++] : NULL;
}

static struct spx_record *add(struct spx_fabric *fabric, const u64 *field, struct spx_record *site)
{
	struct spx_event_log *log = &fabric->observer.log;
	struct spx_record *record = allocate(fabric);

	if (!record)
		return NULL;
	memcpy(record->report.field, field, sizeof(record->report.field));
	record->report.field[SPX_EVENT_ID] = ++log->last_id;
	record->site = site;
	if (site)
		site->flows++;
	spx_table_add(fabric->ops, &log->table, &record->entry, hash_of(field));
	return record;
}

/* NULL if out of memory */
static struct spx_record *record_for(struct spx_fabric *fabric, u64 *field,
				     const struct spx_packet *packet)
{
	struct spx_record *site, *record = NULL;
	struct spx_event_log *log = &fabric->observer.log;

	site = find(log, field) ?: add(fabric, field, NULL);
	if (!site)
		return NULL;
	refresh(log, site);
	if (packet && packet->kind != SPX_PACKET_PAUSE && !(packet->flags & SPX_PKT_NOT_IP)) {
		field[SPX_EVENT_SRC_HIGH] = spx_packet_src(packet).high;
		field[SPX_EVENT_SRC_LOW] = spx_packet_src(packet).low;
		field[SPX_EVENT_DST_HIGH] = spx_packet_dst(packet).high;
		field[SPX_EVENT_DST_LOW] = spx_packet_dst(packet).low;
		record = find(log, field);
		if (!record && site->flows < SPX_MAX_EVENT_FLOWS)
			record = add(fabric, field, site);
	}
	if (!record)
		return site;
	refresh(log, record);
	refresh(log, site);
	return record;
}

static void describe_first(struct spx_event_report *report, struct spx_port *port,
			   const struct spx_packet *packet)
{
	report->field[SPX_EVENT_FIRST_TIME] = spx_now(port->node);
	if (!packet)
		return;
	report->field[SPX_EVENT_PRIORITY] = packet->class % SPX_CLASSES;
	report->field[SPX_EVENT_LENGTH] = packet->length;
	report->head_length = spx_wire_headers(port, packet, report->head, sizeof(report->head));
}

void spx_observe(struct spx_port *port, enum spx_event_type type, unsigned int cause,
		 const struct spx_packet *packet)
{
	struct spx_fabric *fabric = port->node->fabric;
	struct spx_event_log *log = &fabric->observer.log;
	u64 field[__SPX_EVENT_FIELD_COUNT] = {
		[SPX_EVENT_NODE] = port->node->index,
		[SPX_EVENT_PORT] = port->index,
		[SPX_EVENT_TYPE] = type,
		[SPX_EVENT_CAUSE] = cause,
	};
	struct spx_record *record = record_for(fabric, field,
					       packet ? spx_packet_innermost(packet) : NULL);

	if (!record) {
		log->lost++;
		return;
	}
	if (!record->report.field[SPX_EVENT_COUNT]++)
		describe_first(&record->report, port, packet);
	record->report.field[SPX_EVENT_LAST_TIME] = spx_now(port->node);

	if (spx_list_empty(&log->news) && log->announce)
		log->announce(log->owner);
	if (!spx_listed(&record->news))
		spx_list_append(&log->news, &record->news);
}

void spx_observe_drop(struct spx_port *port, const struct spx_packet *packet,
		      enum spx_reason reason)
{
	struct spx_fabric *fabric = port->node->fabric;
	u64 **drops = &spx_port_extra(port)->drops;

	if (!*drops)
		*drops = fabric->ops->alloc(__SPX_REASON_COUNT * sizeof(**drops));
	if (*drops)
		(*drops)[reason]++;
	spx_observe(port, SPX_EVENT_DROP, reason, packet);
	if (fabric->observer.tracing)
		spx_trace_step(port, packet, SPX_STEP_DROPPED, reason);
}

/* A link's first coming up is no event. */
void spx_observe_carrier(struct spx_port *port)
{
	if (!port->carrier)
		spx_port_extra(port)->carrier_losses++;
	if (port->extra->carrier_losses && !port->node->remote)
		spx_observe(port, SPX_EVENT_LAYER1,
			    port->carrier ? SPX_CAUSE_CARRIER_RESTORED : SPX_CAUSE_CARRIER_LOST,
			    NULL);
}

bool spx_event_get(const struct spx_fabric *fabric, u32 index, struct spx_event_report *report)
{
	const struct spx_event_log *log = &fabric->observer.log;

	if (index >= log->count)
		return false;
	*report = log->records[index]->report;
	return true;
}

bool spx_event_take_news(struct spx_fabric *fabric, struct spx_event_report *report)
{
	struct spx_list *news = &fabric->observer.log.news;

	if (spx_list_empty(news))
		return false;
	*report = container_of(news->next, struct spx_record, news)->report;
	spx_list_remove(news->next);
	return true;
}

void spx_events_bind(struct spx_fabric *fabric, void (*announce)(void *owner), void *owner)
{
	fabric->observer.log.announce = announce;
	fabric->observer.log.owner = owner;
}

void spx_events_clear(struct spx_fabric *fabric)
{
	struct spx_event_log *log = &fabric->observer.log;

	while (log->count)
		fabric->ops->free(log->records[--log->count]);
	fabric->ops->free(log->records);
	spx_table_destroy(fabric->ops, &log->table);
	log->records = NULL;
	log->capacity = 0;
	log->lost = 0;
	spx_events_init(log);
}
