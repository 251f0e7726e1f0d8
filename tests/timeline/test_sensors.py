"""Sensors, against an NVML library and sysfs trees of the tests' own."""

import os
import subprocess

import pytest
from pytest import approx

import scenario
from harness import TIMEOUT_SECONDS
from scenario import by

CARD = "bus/pci/devices/0000:3b:02.1"


def write_tree(root, files):
    for name, value in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name("new").write_text(f"{value}\n")
        os.replace(path.with_name("new"), path)


def machine(harness, files, **variables):
    root = harness.directory / "sys[1]"
    write_tree(root, files)
    return root, *scenario.disguised(harness, CLTRAIL_SYSFS=str(root), **variables)


def sensors_of(trace):
    return by("quantity", scenario.summary(trace)["sensors"])


def means(sensors):
    return {name: row["mean"] for name, row in sensors.items() if row["mean"] is not None}


def run_on(harness, files, name="launches", count=1, **variables):
    _, env, trace = machine(harness, files, **variables)
    trace.process = harness.run(*scenario.command(harness, name, count), env=env)
    return trace


def run_on_nvidia(harness, name="launches", count=1, **variables):
    return run_on(harness, {}, name, count, DISGUISE="nvidia",
                  LD_LIBRARY_PATH=str(harness.build / "tests/timeline"), **variables)


def run_while_changing(harness, before, after, shown, **variables):
    """Changes the files once the live view shows a first reading, and waits for the next line."""
    root, env, trace = machine(harness, before, CLTRAIL_LIVE="1", **variables)
    command = ["timeout", TIMEOUT_SECONDS, *scenario.command(harness, "waiting")]
    with subprocess.Popen([str(word) for word in command], text=True,
                          env={**harness.env, **env}, stdin=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        assert any(shown in line for line in process.stderr)
        write_tree(root, after)
        assert process.stderr.readline()
        process.communicate()
    return sensors_of(trace)


def test_nvml_gives_every_quantity_in_its_unit(harness):
    trace = run_on_nvidia(harness, CLTRAIL_LIVE="1")
    sensors = sensors_of(trace)
    assert means(sensors) == approx(
        {"power": 250, "temperature": 61, "clock": 1980, "memory clock": 2619, "throttling": 1})
    assert sensors["throttling"]["reading"] == "100% of the time (power)"
    assert scenario.summary(trace)["devices"][0]["pci_address"] == "0000:3b:02.1"
    assert "250 W, 61 °C, 1980 MHz, throttled (power)" in trace.process.stderr
    counters = {(event["name"], *event["args"].items())
                for event in scenario.export(trace) if event["ph"] == "C"}
    assert {("device 0 power", ("W", 250)), ("device 0 clock", ("MHz", 1980))} <= counters


def test_an_older_card_gives_mean_power_and_what_it_lacks_is_missing(harness):
    trace = run_on_nvidia(harness, FAKE_NVML="instant energy temperature", CLTRAIL_LIVE="1")
    sensors = sensors_of(trace)
    assert sensors["power"]["mean"] == approx(249)
    assert sensors["temperature"]["missing"] and sensors["temperature"]["mean"] is None
    assert "temperature missing" in trace.process.stderr
    assert not any("temperature" in event["name"] for event in scenario.export(trace))


def test_only_a_kernel_that_fills_samples_is_given_energy(harness):
    lines = ["k long 64 0 100000000", "p 100000000 200000"] * 3
    lines += ["k brief 64 0 1000000", "k long 64 0 9000000", "t 8 0 90000000", "p 100000000 50000"]
    trace = scenario.invented(harness, "\n".join(lines))
    kernels = by("name", scenario.summary(trace)["kernels"])
    assert kernels["long"]["power_w"] == approx(200)
    assert kernels["long"]["energy_j"] == approx(200 * 0.309)
    assert kernels["brief"]["energy_j"] is None


@pytest.mark.parametrize("query", ["amd", "khr"])
def test_amdgpu_is_found_by_its_address(harness, query):
    files = {f"{CARD}/hwmon/hwmon3/power1_average": 187_000_000,
             f"{CARD}/hwmon/hwmon3/temp1_input": 54_000,
             f"{CARD}/hwmon/hwmon3/temp2_input": 70_000,
             f"{CARD}/hwmon/hwmon3/freq1_input": 2_100_000_000,
             f"{CARD}/hwmon/hwmon3/freq2_input": 875_000_000,
             "bus/pci/devices/0000:3b:02.0/hwmon/hwmon0/power1_average": 1}
    sensors = sensors_of(run_on(harness, files, DISGUISE=query))
    assert means(sensors) == approx(
        {"power": 187, "temperature": 54, "clock": 2100, "memory clock": 875})
    assert sensors["throttling"]["missing"]


def test_an_intel_card_gives_power_by_its_energy_counter(harness):
    energy = f"{CARD}/hwmon/hwmon1/energy1_input"
    files = {energy: 9_000_000, f"{CARD}/drm/card0/gt_act_freq_mhz": 2400,
             f"{CARD}/drm/card0/gt/gt0/throttle_reason_status": 0}
    sensors = run_while_changing(harness, files, {energy: 21_000_000}, "2400 MHz", DISGUISE="khr")
    assert sensors["energy"]["total"] == approx(12)
    assert sensors["power"]["max"] > 0
    assert sensors["throttling"]["reading"] == "none"


def test_rapl_sums_packages_across_a_wrap(harness):
    def zone(number, name, energy):
        values = {"name": name, "energy_uj": energy, "max_energy_range_uj": 100_000_000}
        return {f"class/powercap/intel-rapl:{number}/{file}": values[file] for file in values}

    def zones(first, second, core):
        return (zone(0, "package-0", first) | zone(1, "package-1", second)
                | zone("0:0", "core", core))

    cpus = "devices/system/cpu"
    count = f"{cpus}/cpu0/thermal_throttle/package_throttle_count"
    files = {f"{cpus}/cpu0/cpufreq/scaling_cur_freq": 2_000_000, count: 7,
             f"{cpus}/cpu1/cpufreq/scaling_cur_freq": 3_000_000,
             "class/hwmon/hwmon0/name": "nvme", "class/hwmon/hwmon0/temp1_input": 90_000,
             "class/hwmon/hwmon1/name": "coretemp", "class/hwmon/hwmon1/temp1_input": 48_000}
    sensors = run_while_changing(harness, files | zones(99_000_000, 5_000_000, 0),
                                 {count: 8} | zones(2_000_000, 9_000_000, 50_000_000), "2500 MHz")
    assert sensors["energy"]["total"] == approx(3 + 4)
    assert sensors["temperature"]["mean"] == approx(48)
    assert "heat" in sensors["throttling"]["reading"]


def test_absent_and_unreadable_sensors_are_missing_with_their_reason(harness):
    trace = run_on(harness, {"class/powercap/intel-rapl:0/name": "package-0",
                             "class/powercap/intel-rapl:0/energy_uj": "junk"})
    sensors = sensors_of(trace)
    assert len(sensors) == 6 and all(row["missing"] for row in sensors.values())
    assert means(sensors) == {} and sensors["energy"]["total"] is None
    assert "cannot read" in sensors["power"]["source"]
    assert not any(event["ph"] == "C" for event in scenario.export(trace))
