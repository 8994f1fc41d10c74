"""Runs a seeded random OpenCL program, and prints the edges that its construction implies.

The judge keeps the last writers of each 128 bytes. Threads take turns, so the order is known.
"""

import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pyopencl as cl

UNIT, UNITS, COMMANDS = 128, 8, 40
SOURCE = "".join(
    f"kernel void k{i}(global const char *in, global char *out) {{ out[0] = in[0]; }}"
    for i in range(COMMANDS)
)


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        devices = (
            cl.get_platforms()[0]
            .get_devices()[0]
            .create_sub_devices([cl.device_partition_property.EQUALLY, 1])
        )
        self.context = cl.Context(devices[:2])
        self.kernels = cl.Program(self.context, SOURCE).build()
        self.queues = [
            cl.CommandQueue(self.context, self.random.choice(devices[:2]), properties=i % 2)
            for i in range(3)
        ]
        self.buffers = [
            cl.Buffer(self.context, cl.mem_flags.READ_WRITE, UNIT * UNITS) for _ in range(2)
        ]
        self.last, self.certain = {}, {}
        self.events, self.edges, self.orderings, self.kept = [], set(), set(), []

    def pick(self, buffer, count=None):
        count = count or self.random.randint(1, UNITS)
        first = self.random.randint(0, UNITS - count)
        return first, [(buffer, unit) for unit in range(first, first + count)]

    def sub_buffer(self, buffer):
        first, units = self.pick(buffer)
        self.kept.append(self.buffers[buffer].get_sub_region(first * UNIT, len(units) * UNIT))
        return self.kept[-1], units

    def account(self, read=(), written=(), may_written=()):
        node = len(self.events)
        for writers in (self.last, self.certain):
            self.edges |= {
                (writers[unit], node) for unit in (*read, *may_written) if unit in writers
            }
        self.last |= dict.fromkeys((*written, *may_written), node)
        self.certain |= dict.fromkeys(written, node)

    def launch(self, queue, buffer, waits):
        (source, read), (target, written) = (
            self.sub_buffer(self.random.randrange(2)),
            self.sub_buffer(buffer),
        )
        self.account(read, may_written=written)
        return cl.Kernel(self.kernels, f"k{len(self.events)}")(
            queue, (1,), None, source, target, wait_for=waits
        )

    def copy(self, queue, buffer, waits):
        source, read = self.pick(1 - buffer)
        target, written = self.pick(buffer, len(read))
        self.account(read, written)
        places = {
            "src_offset": source * UNIT,
            "dst_offset": target * UNIT,
            "byte_count": len(read) * UNIT,
        }
        return cl.enqueue_copy(
            queue, self.buffers[buffer], self.buffers[1 - buffer], wait_for=waits, **places
        )

    def write_column(self, queue, buffer, waits):
        column, rows = self.random.randrange(2), self.random.randint(1, UNITS // 2)
        self.account(written=[(buffer, 2 * row + column) for row in range(rows)])
        return cl.enqueue_copy(
            queue,
            self.buffers[buffer],
            numpy.zeros(UNIT * UNITS, numpy.uint8),
            buffer_origin=(column * UNIT, 0),
            host_origin=(0, 0),
            region=(UNIT, rows),
            buffer_pitches=(2 * UNIT,),
            wait_for=waits,
        )

    def step(self):
        earlier = self.random.sample(
            range(len(self.events)), min(len(self.events), self.random.randrange(3))
        )
        self.orderings |= {(node, len(self.events)) for node in earlier}
        act = self.random.choice([self.launch, self.launch, self.copy, self.write_column])
        event = act(
            self.random.choice(self.queues),
            self.random.randrange(2),
            [self.events[i] for i in earlier],
        )
        event.wait()
        self.events.append(event)


def main(seed):
    program = Program(seed)
    threads = [ThreadPoolExecutor(1) for _ in range(1 + seed % 3)]
    for _ in range(COMMANDS):
        program.random.choice(threads).submit(program.step).result()
    print(json.dumps({"edges": sorted(program.edges), "orderings": sorted(program.orderings)}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
