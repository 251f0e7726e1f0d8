"""Every form of packed column gives back its values, for any size of work-group."""

import pytest

SOURCE = """//! buffer out int 1
//! buffer zero uint 1
{launches}
__kernel void k(__global int *out, __global volatile uint *zero, int form)
{{
    uint i = get_global_id(0), hash = (i + 1) * 2654435761u;
    uint forms[] = {{ {forms} }};
    switch (forms[form] + zero[0]) {{
    case 12345: zero[0] = 0;
    }}
}}
"""
FORMS = ["7", "100 - 3 * i", "hash", "hash >> 31", "1000 + (hash >> 19)", "i * 5000 + (hash >> 29)",
         "i % 11 == 3 ? hash : 0", "i % 13 == 5 ? 9 : 0", "hash >> 31 << 31"]


def expected(form, i):
    hashed = (i + 1) * 2654435761 % 2**32
    return [7, 100 - 3 * i, hashed, hashed >> 31, 1000 + (hashed >> 19), i * 5000 + (hashed >> 29),
            hashed * (i % 11 == 3), 9 * (i % 13 == 5), hashed >> 31 << 31][form] % 2**32


@pytest.mark.parametrize("size", [1, 7, 8, 45, 256])
def test_columns_keep_their_values(new_harness, size):
    launches = "\n".join(f"//! launch k global={2 * size} local={size} out zero int:{form}"
                         for form in range(len(FORMS)))
    source = SOURCE.format(launches=launches, forms=", ".join(FORMS))
    trace = new_harness().record_kernel(source, "--record-all")
    trace.assert_complete()
    line = source.splitlines().index("    switch (forms[form] + zero[0]) {") + 1
    found = {(row["launch"], row["item"]): int(row["value"]) for row in trace.events()
             if row["kind"] == "branch" and row["line"] == line}
    assert found == {(form, i): expected(form, i)
                     for form in range(len(FORMS)) for i in range(2 * size)}
