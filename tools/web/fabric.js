// SPDX-License-Identifier: GPL-2.0
// A snapshot (tools/lib/monitor/snapshot.h) as linked objects, and what happened between two frames.

const MAX_LIVE_FRAMES = 300;
// Brief pauses are PFC at work, and would hide the load of every busy port.
const NOTABLE_PAUSE = 0.02;

class Fabric {
	constructor(snapshot) {
		this.name = snapshot.name;
		this.shape = Fabric.shapeOf(snapshot);
		this.nodes = snapshot.nodes.map((node, index) =>
			({ index, name: node.name, host: node.kind === 'host', ports: [] }));
		this.ports = snapshot.ports.map((port, index) =>
			({ index, name: port.name, node: this.nodes[port.node] }));
		for (const port of this.ports) {
			port.peer = this.ports[snapshot.ports[port.index].peer];
			port.label = `${port.node.name}:${port.name}`;
			port.node.ports.push(port);
		}
		for (const node of this.nodes)
			node.label = node.name;
		this.places = new Map([...this.nodes, ...this.ports].map(place => [place.label, place]));

		// A frame's x is its place on the charts, in µs: of the runs, or of the wall clock.
		this.frames = [];
		this.runs = snapshot.runs ?? [];
		this.events = snapshot.events;
		this.findings = snapshot.findings;
		this.extend(snapshot);
	}

	static shapeOf(snapshot) {
		return JSON.stringify([snapshot.name, snapshot.nodes, snapshot.ports]);
	}

	get lastFrame() {
		return this.frames.at(-1);
	}

	// False if it has been recabled, or is a new fabric of the same name.
	continuesIn(snapshot) {
		const frame = snapshot.frames[0];

		return this.shape === Fabric.shapeOf(snapshot) && frame.t_us >= this.lastFrame.t_us &&
			frame.tx_bytes.every((bytes, i) => bytes >= this.lastFrame.tx_bytes[i]);
	}

	extend(snapshot) {
		this.details = snapshot.details;
		for (const frame of snapshot.frames) {
			frame.x ??= frame.t_us;
			if (this.frames.length)
				frame.totals = this.totals(this.lastFrame, frame);
			this.frames.push(frame);
		}
		this.frames = this.frames.slice(-MAX_LIVE_FRAMES);
	}

	// A report's charts leave out the time between runs.
	chartTime(us) {
		const started = this.runs.filter(run => run.clock_us <= us);

		return largest(started.map(run => Math.min(run.start_us + us - run.clock_us, run.end_us)));
	}

	// Rates are per fabric time. The queue and the carrier are those at the end.
	measure(port, from, to) {
		const grown = column => to[column][port.index] - from[column][port.index];
		const time = to.t_us - from.t_us;
		const speed = to.speed[port.index] || from.speed[port.index];
		const rate = time ? 8 * grown('tx_bytes') / time : 0;

		return {
			port,
			rate,
			load: speed ? Math.min(rate / speed, 1) : 0,
			paused: time ? Math.min(grown('paused_ns') / 1000 / time, 1) : 0,
			drops: grown('drops'),
			marks: grown('ecn_marks'),
			queue: to.queue_bytes[port.index],
			down: !to.speed[port.index],
		};
	}

	// For each port. Its queue is the longest that any frame of the span has.
	measureSpan(from, to) {
		const frames = this.frames.filter(frame => frame.x > from.x && frame.x <= to.x);

		return this.ports.map(port => ({
			...this.measure(port, from, to),
			queue: largest([to, ...frames].map(frame => frame.queue_bytes[port.index])),
		}));
	}

	totals(from, to) {
		const states = this.ports.map(port => this.measure(port, from, to));

		return {
			rate: sum(states.filter(state => state.port.node.host).map(state => state.rate)),
			drop: states.some(state => state.drops),
			pause: states.some(state => state.paused >= NOTABLE_PAUSE),
		};
	}
}

// The worst that is wrong in any of these ports' states, as a class of the style sheet, or ''.
function trouble(...states) {
	if (states.some(state => state.down))
		return 'down';
	if (states.some(state => state.drops))
		return 'drop';
	return states.some(state => state.paused >= NOTABLE_PAUSE) ? 'pause' : '';
}
