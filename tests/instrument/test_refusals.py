"""What the instrumenter cannot take is refused with its cause; docs/events.md has the limits."""

import pytest


def kernel(body, before=""):
    return f"{before}\n__kernel void k(__global int *a) {{ int i = get_global_id(0);\n{body}\n}}"


def doubling_macros(seed, times):
    lines = [f"#define M0 {seed}", *(f"#define M{n + 1} M{n} M{n}" for n in range(times))]
    return "\n".join(lines)


def doubling_helpers(times):
    return "\n".join(["int f0(__global int *a, int i) { return a[i]; }", *(
        f"int f{n + 1}(__global int *a, int i) {{ return f{n}(a, i) + f{n}(a, i + 1); }}"
        for n in range(times))])


@pytest.mark.parametrize("source, cause", [
    (lambda: kernel("/*" + " " * (64 << 20) + "*/"), "larger than 64 MiB"),
    (lambda: kernel("M20", doubling_macros("x" * 4000, 20)), "larger than 64 MiB"),
    (lambda: kernel("a[i" + " + i" * 21000 + "] = 0;"), "nested more than 20000 deep"),
    (lambda: kernel("a[0] = f40(a, i);", doubling_helpers(40)), "more than 2000000 operations"),
    (lambda: kernel("a[0] = f(i);", "int f(int n) { return n ? f(n - 1) : 0; }"), "f is recursive"),
    (lambda: kernel("switch (i) { case 1 ... 3: a[0] = 1; }"), ":3: a range of cases"),
    (lambda: kernel("a[i] = missing;"), ":3: use of undeclared identifier 'missing'"),
], ids=["source", "expansion", "nesting", "operations", "recursion", "case-range", "syntax"])
def test_refusal_names_its_cause(show, source, cause):
    assert cause in show("program", source(), status=1)


def test_a_long_generated_kernel_is_within_the_limits(show):
    statements = 20000
    body = "\n".join(f"if (i < {n}) a[i + {n}] = {n};" for n in range(statements))
    assert f"site {2 * statements - 1}:" in show("program", kernel(body))
