"""Small pyopencl programs, each with one loop or one fault: opencl_cases.py NAME [NUMBER]."""

import contextlib
import ctypes
import os
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
import pyopencl as cl

ITEMS, STEPS = 1 << 16, 100
NUMBER = int(sys.argv[2]) if len(sys.argv) > 2 else 0
SLOW = "for (int i = 0; i < TURNS; i++) value = sqrt(value + i)"

context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
host = numpy.zeros(ITEMS, numpy.float32)


def build(names, body="value += 1", options=""):
    source = "".join(
        f"kernel void {name}(global const float *from, global float *to)"
        f"{{ size_t at = get_global_id(0); float value = from[at]; {body}; to[at] = value; }}"
        for name in names.split()
    )
    program = cl.Program(context, source).build(options)
    return [cl.Kernel(program, name) for name in names.split()]


def buffer():
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)


def launch(kernel, source, target, items=ITEMS, group=64, on=queue, **options):
    kernel.set_args(source, target)
    return cl.enqueue_nd_range_kernel(on, kernel, (items,), (group,), **options)


push, pull, clip, sweep, probe = build("push pull clip sweep probe")
x, y, z = buffer(), buffer(), buffer()


def step():
    launch(push, x, y)
    launch(pull, y, z)
    launch(clip, z, x)


def steps():
    for _ in range(STEPS):
        step()


def chores():
    dice = random.Random(1)
    for number in range(1000):
        step()
        if dice.random() < 0.2:
            launch(sweep, x, x)
        if number % 50 == 49:
            launch(probe, x, y)
            cl.enqueue_copy(queue, host, y)


def solver():
    dice = random.Random(1)
    for _ in range(STEPS):
        launch(sweep, x, x)
        for _ in range(dice.randint(3, 12)):
            step()
        launch(probe, x, y)


def long_set_up():
    cl.enqueue_copy(queue, x, host)
    for part in range(3):
        build("unused", options=f"-DPART={part}")
    launch(sweep, x, x)
    steps()


def two_threads():
    other = cl.CommandQueue(context)
    with ThreadPoolExecutor(1) as consumer:
        for _ in range(STEPS):
            launch(push, x, y).wait()
            consumer.submit(lambda: launch(pull, y, z, on=other).wait()).result()


def planes():
    channels = [(buffer(), buffer(), buffer()) for _ in range(3)]
    for _ in range(STEPS):
        for first, second, third in channels:
            for kernel in (push, pull, clip):
                launch(kernel, first, second)
            launch(sweep, second, third)
        launch(probe, third, x)


def one_name():
    (quick,), (slow,) = (build("apply", SLOW, f"-DTURNS={turns}") for turns in (1, 30))
    for _ in range(20):
        launch(quick, x, y)
        launch(slow, y, x)


def tuning():
    for number in range(STEPS):
        launch(push, x, y, group=1 if number < STEPS // 2 else 256)


def growing_groups():
    for number in range(STEPS):
        launch(push, x, y)
        launch(pull, y, x, group=16 << number // 25).wait()


def weighed(is_swept=False):
    (heavy,) = build("heavy", SLOW, f"-DTURNS={NUMBER}")
    for number in range(STEPS):
        step()
        launch(heavy, x, x)
        if is_swept and number % 4 == 0:
            launch(sweep, x, x)


def weighed_and_swept():
    weighed(True)


def rebuild(options=lambda _: ""):
    for number in range(5):
        launch(*build("blur", options=options(number)), x, y).wait()


def variants():
    rebuild(lambda number: f"-DVARIANT={number}")


def scratch(keep=lambda _: None):
    for _ in range(STEPS):
        room = buffer()
        launch(push, x, room)
        launch(pull, room, x).wait()
        keep(room)
        del room


def leak():
    scratch(kept.append)


def leak_events():
    kept.extend(launch(push, x, y) for _ in range(STEPS))


def leak_and_be_killed():
    leak()
    time.sleep(1)
    os.kill(os.getpid(), signal.SIGKILL)


def temporaries():
    for _ in range(STEPS):
        for kernel in (push, pull, clip, sweep):
            launch(kernel, x, buffer()).wait()


def bad_group():
    for _ in range(STEPS):
        launch(push, x, y)
        with contextlib.suppress(cl.Error):
            launch(pull, y, x, group=100)


def probing():
    with contextlib.suppress(cl.Error):
        cl.Context(dev_type=cl.device_type.ACCELERATOR)
    with contextlib.suppress(cl.Error):
        cl.Kernel(push.program, "optional")
    steps()


def bad_source():
    with contextlib.suppress(cl.Error):
        build("broken", "value = no_such_name")


def wait_in_vain():
    signal.alarm(3)
    queue.finish()


def forgotten_event():
    steps()
    queue.finish()
    kept.append(cl.UserEvent(context))
    launch(sweep, x, x, wait_for=kept)
    launch(probe, x, y)
    wait_in_vain()


def end_in(name, body):
    (last,) = build(name, body)
    steps()
    queue.finish()
    launch(last, buffer(), y, 1, 1)
    wait_in_vain()


def endless():
    end_in("spin", "while (!*(volatile global const float *)from) {}")


def crash():
    end_in("stray", "to[1UL << 50] = value")


def busy_and_killed():
    signal.alarm(3)
    while True:
        steps()
        queue.finish()


def round_trip(change=0):
    for _ in range(STEPS):
        launch(push, x, y)
        cl.enqueue_copy(queue, host, y)
        host[0] += change
        cl.enqueue_copy(queue, z, host)
        launch(pull, z, x)


def host_step():
    round_trip(1)


def frames(target=x):
    for number in range(STEPS):
        host[-1] = number
        cl.enqueue_copy(queue, target, host)
        launch(push, x, y)


def unused_upload():
    frames(z)


def kernels_thrown_away():
    for _ in range(1000):
        push.program.all_kernels()
    steps()


kept = []
globals()[sys.argv[1]]()
queue.finish()
if kept:  # Python would release them on its way out.
    ctypes.CDLL(None).exit(0)
